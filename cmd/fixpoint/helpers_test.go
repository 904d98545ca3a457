package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The test binary is also the command, under the name fixpoint.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "fixpoint" {
		main()
		return
	}
	m.Run()
}

type outcome struct {
	stdout, stderr string
	exit           int
}

// fixpoint runs the command in dir, with no setting but the given ones.
func fixpoint(t *testing.T, dir string, env []string, args ...string) outcome {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Args[0], cmd.Dir, cmd.Stdout, cmd.Stderr = "fixpoint", dir, &stdout, &stderr
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "FIXPOINT_SANDBOX=bubblewrap", "FIXPOINT_DATA_DIR=" + t.TempDir(),
	}, env...)
	_ = cmd.Run()
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func read(t *testing.T, parts ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(parts...))
	require.NoError(t, err)
	return string(content)
}
