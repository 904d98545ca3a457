package workspace_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

func mirrorOf(t *testing.T, origin string) *workspace.Repo {
	t.Helper()
	repo, err := workspace.Mirror{Dir: filepath.Join(t.TempDir(), "m.git"), Remote: workspace.Remote{URL: origin}}.Open(t.Context(), t.TempDir(), "main", "")
	require.NoError(t, err)
	return repo
}

// withHistory returns a work tree whose .git finds its objects as it would through the sandbox's mount.
func withHistory(t *testing.T, repo *workspace.Repo) string {
	t.Helper()
	history, err := repo.History(t.Context())
	require.NoError(t, err)
	tree := checkout(t, repo)
	target := read(t, tree.Dir, ".git/objects/info/alternates")
	return files{".git/objects/info/alternates": history.Mounts[target[:len(target)-1]]}.write(t, tree.Dir)
}

func TestTreeHasHistoryUpToTheBaseAndNoMore(t *testing.T) {
	origin := files{"a": "1\n"}.commit(t, t.TempDir())
	git(t, origin, "tag", "--annotate", "--message=First", "v1.0")
	files{"a": "2\n"}.commit(t, origin)
	git(t, origin, "checkout", "--quiet", "-b", "later")
	git(t, files{"a": "the answer\n"}.commit(t, origin), "tag", "v2.0")
	answer := git(t, origin, "rev-parse", "HEAD:a")
	git(t, origin, "checkout", "--quiet", "main")

	for name, repo := range map[string]*workspace.Repo{"mirror": mirrorOf(t, origin), "local": snapshot(t, origin)} {
		tree := withHistory(t, repo)
		assert.Equal(t, "2", git(t, tree, "rev-list", "--count", "--all"), name)
		assert.Regexp(t, `^v1\.0-1-g\w+$`, git(t, tree, "describe", "--dirty"), name)
		assert.Empty(t, git(t, tree, "remote", "-v"), name)
		assert.Error(t, exec.CommandContext(t.Context(), "git", "-C", tree, "cat-file", "-e", answer).Run(), name)
	}
}

func TestUncommittedAndShallowFoldersHaveACleanHistory(t *testing.T) {
	origin, clone := files{"a": "2\n"}.commit(t, files{"a": "1\n", "sub/s": "s"}.commit(t, t.TempDir())), t.TempDir()
	git(t, clone, "clone", "--quiet", "--depth=1", "file://"+origin, ".")
	files{"a": "edited\n"}.write(t, clone)
	for folder, commits := range map[string]string{clone: "2", filepath.Join(origin, "sub"): "1", files{"a": "a"}.write(t, t.TempDir()): "1"} {
		tree := withHistory(t, snapshot(t, folder))
		assert.Equal(t, commits, git(t, tree, "rev-list", "--count", "HEAD"))
		assert.Empty(t, git(t, tree, "status", "--porcelain"))
	}
}

func TestSubmodulesOnTheSameServerAreCheckedOutAndNotEditable(t *testing.T) {
	server := t.TempDir()
	library, app := files{"lib.py": "x = 1\n"}.commit(t, filepath.Join(server, "lib.git")), files{"a": "a"}.commit(t, filepath.Join(server, "app.git"))
	for _, name := range []string{"lib", "far"} {
		git(t, app, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", "../lib.git", name)
	}
	git(t, app, "config", "--file=.gitmodules", "submodule.far.url", "https://elsewhere.invalid/lib.git")
	files{}.commit(t, app)
	files{"lib.py": "x = 2\n"}.commit(t, library)

	mirrored := mirrorOf(t, app)
	assert.Equal(t, []string{"far"}, mirrored.MissingSubmodules)
	for _, repo := range []*workspace.Repo{mirrored, snapshot(t, app)} {
		assert.Equal(t, "x = 1\n", read(t, checkout(t, repo).Dir, "lib/lib.py"))
		_, err := repo.Apply(t.Context(), nil, []workspace.Edit{{File: "lib/lib.py", Find: "1", Replace: "2"}})
		requireMistake(t, err, "belongs to the submodule lib")
	}
}

func TestRebaseMergesOtherLinesAndReportsAConflict(t *testing.T) {
	patch := apply(t, files{"a": "1\n2\n3\n4\n5\n", "b": "b\n"}.repo(t),
		workspace.Edit{File: "a", Find: "1", Replace: "one"}, workspace.Edit{File: "b", Find: "b", Replace: "B"})

	rebased, err := files{"a": "1\n2\n3\n4\nfive\n", "b": "B\n"}.repo(t).Rebase(t.Context(), patch)
	require.NoError(t, err)
	require.Equal(t, []string{"a"}, rebased.Paths())
	assert.Equal(t, "one\n2\n3\n4\nfive\n", rebased[0].After)

	_, err = files{"a": "uno\n2\n3\n4\n5\n"}.repo(t).Rebase(t.Context(), patch)
	assert.Equal(t, &workspace.ConflictError{Paths: []string{"a", "b"}}, err)
}
