package codegraph_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph"
)

type files = map[string]string

// repo is a git repository made for one test.
type repo struct {
	*testing.T
	dir, cache string
}

func newRepo(t *testing.T, content files) repo {
	r := repo{t, t.TempDir(), t.TempDir()}
	r.git("init", "--quiet")
	r.commit("Start", content)
	return r
}

// repoOf returns a repository with a copy of a folder.
func repoOf(t *testing.T, folder string) repo {
	r := newRepo(t, nil)
	require.NoError(t, os.CopyFS(r.dir, os.DirFS(folder)))
	r.commit("Add the application", nil)
	return r
}

func (r repo) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	out, err := cmd.CombinedOutput()
	require.NoError(r, err, string(out))
	return strings.TrimSpace(string(out))
}

func (r repo) commit(subject string, content files) string {
	for name, text := range content {
		require.NoError(r, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o755))
		require.NoError(r, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644))
	}
	r.git("add", "--all")
	r.git("commit", "--quiet", "--allow-empty", "--message", subject)
	return r.git("rev-parse", "HEAD")
}

func (r repo) at(commit string) codegraph.Source {
	return codegraph.Source{GitDir: filepath.Join(r.dir, ".git"), Tree: commit, History: commit}
}

func (r repo) open() *codegraph.Index { return r.openAt(r.at("HEAD")) }

func (r repo) openAt(source codegraph.Source) *codegraph.Index {
	index, err := codegraph.Open(r.Context(), source, r.cache)
	require.NoError(r, err)
	return index
}

func locate(t *testing.T, index *codegraph.Index, issue string) codegraph.Pack {
	title, body, _ := strings.Cut(issue, "\n")
	pack, err := index.Locate(t.Context(), codegraph.Report{Title: title, Body: body, Failure: failure.Parse(issue)}, 10)
	require.NoError(t, err)
	return pack
}

func suspects(pack codegraph.Pack) (paths []string) {
	for _, suspect := range pack.SuspectedFiles {
		paths = append(paths, suspect.Path)
	}
	return paths
}

func names(places []codegraph.Place) (names []string) {
	for _, place := range places {
		names = append(names, place.Name)
	}
	return names
}
