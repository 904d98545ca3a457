package workspace_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

// files maps paths to contents. "-> target" makes a symbolic link, and a leading "#!" an executable.
type files map[string]string

func (f files) write(t *testing.T, dir string) string {
	t.Helper()
	for name, content := range f {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			require.NoError(t, os.Symlink(target, path))
			continue
		}
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		require.NoError(t, os.WriteFile(path, []byte(content), mode))
	}
	return dir
}

func snapshot(t *testing.T, folder string) *workspace.Repo {
	t.Helper()
	repo, err := workspace.Snapshot(t.Context(), t.TempDir(), folder)
	require.NoError(t, err)
	return repo
}

func (f files) repo(t *testing.T) *workspace.Repo {
	t.Helper()
	return snapshot(t, f.write(t, t.TempDir()))
}

func (f files) commit(t *testing.T, dir string) string {
	t.Helper()
	git(t, f.write(t, dir), "init", "--quiet", "--initial-branch=main")
	git(t, dir, "add", "--all")
	git(t, dir, "commit", "--quiet", "--message=Change")
	return dir
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func apply(t *testing.T, repo *workspace.Repo, edits ...workspace.Edit) workspace.Patch {
	t.Helper()
	patch, err := repo.Apply(t.Context(), nil, edits)
	require.NoError(t, err)
	return patch
}

func checkout(t *testing.T, repo *workspace.Repo) *workspace.Tree {
	t.Helper()
	tree, err := repo.Checkout(t.Context(), repo.NewDir("tree"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = tree.Close() })
	return tree
}

func read(t *testing.T, parts ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(parts...))
	require.NoError(t, err)
	return string(content)
}

func requireMistake(t *testing.T, err error, contains string) {
	t.Helper()
	var mistake *workspace.Mistake
	require.ErrorAs(t, err, &mistake)
	require.Contains(t, mistake.Reason, contains)
}
