package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

// noEngine is an address at which nothing listens.
func noEngine(t *testing.T) string {
	dir, err := os.MkdirTemp("", "none") // Short, as a socket's path must be.
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.Remove(dir)) })
	return "unix://" + filepath.Join(dir, "sock")
}

func requireRefusal(t *testing.T, options sandbox.Options, words ...string) {
	t.Helper()
	_, err := sandbox.Open(t.Context(), options)
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "\n")
	for _, word := range words {
		assert.ErrorContains(t, err, word)
	}
}

func TestOpenPrefersDocker(t *testing.T) {
	assert.Equal(t, "docker", rig{options: sandbox.Options{DockerHost: testrig.DockerHost(t)}}.open(t).Name())
}

func TestOpenFallsBackOnlyIfNoKindWasAskedFor(t *testing.T) {
	testrig.Bubblewrap(t)
	assert.Equal(t, "bubblewrap", rig{options: sandbox.Options{DockerHost: noEngine(t)}}.open(t).Name())
	requireRefusal(t, sandbox.Options{Kind: "docker", DockerHost: noEngine(t)}, "FIXPOINT_SANDBOX is docker", "start Docker")

	engine := testrig.DockerHost(t)
	t.Setenv("PATH", t.TempDir())
	requireRefusal(t, sandbox.Options{Kind: "bubblewrap", DockerHost: engine}, "FIXPOINT_SANDBOX is bubblewrap", "not on PATH")
}

func TestOpenSaysHowToGetASandbox(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	requireRefusal(t, sandbox.Options{DockerHost: noEngine(t)}, "start Docker", "install the bubblewrap package")
}

func TestOpenReallyStartsBubblewrap(t *testing.T) {
	testrig.Bubblewrap(t)
	bin := t.TempDir()
	write(t, bin, map[string]string{"bwrap": "#!/bin/sh\n[ \"$1\" = --help ] && exit\necho 'bwrap: no permission'\necho 'to make namespaces'\nexit 1\n"})
	t.Setenv("PATH", bin)
	requireRefusal(t, sandbox.Options{DockerHost: noEngine(t)}, "bwrap: no permission to make namespaces", "start Docker")
}

func TestOpenNamesAWrongSetting(t *testing.T) {
	dir, host := folder(t, map[string]string{"text": "no certificate"}), noEngine(t)
	requireRefusal(t, sandbox.Options{DockerHost: host, Kind: "podman"}, `FIXPOINT_SANDBOX is "podman"`)
	requireRefusal(t, sandbox.Options{DockerHost: host, Processes: -1}, "negative")
	requireRefusal(t, sandbox.Options{DockerHost: host, SetupCABundle: filepath.Join(dir, "text")}, "FIXPOINT_SETUP_CA_BUNDLE")
	requireRefusal(t, sandbox.Options{DockerHost: host, SetupCABundle: filepath.Join(dir, "missing")}, "FIXPOINT_SETUP_CA_BUNDLE")
}
