package workspace_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

func TestTreeHoldsExactlyTheBaseAndThePatch(t *testing.T) {
	repo := files{".gitattributes": "* text eol=crlf ident\n", "a": "$Id$\n", "run.sh": "#!/bin/sh\n", "b": "b\n"}.repo(t)
	tree := checkout(t, repo)
	assert.Equal(t, "$Id$\n", read(t, tree.Dir, "a"))

	patch := apply(t, repo, workspace.Edit{File: "run.sh", Find: "sh", Replace: "bash"}, workspace.Edit{File: "b", Delete: true}, workspace.Edit{File: "d/new", Replace: "n"})
	require.NoError(t, tree.Set(t.Context(), patch))
	info, err := os.Stat(filepath.Join(tree.Dir, "run.sh"))
	require.NoError(t, err)
	assert.NotZero(t, info.Mode()&0o100)
	assert.NoFileExists(t, filepath.Join(tree.Dir, "b"))

	require.NoError(t, tree.Set(t.Context(), nil))
	assert.Equal(t, "b\n", read(t, tree.Dir, "b"))
	assert.NoFileExists(t, filepath.Join(tree.Dir, "d/new"))
}

func TestRevertUndoesCommandsAndNeverWritesThroughALink(t *testing.T) {
	repo := files{"a": "a\n", "patched": "1\n", "dir/b": "b\n"}.repo(t)
	tree, outside := checkout(t, repo), files{"b": "not the repository's"}.write(t, t.TempDir())
	require.NoError(t, tree.Set(t.Context(), apply(t, repo, workspace.Edit{File: "patched", Find: "1", Replace: "2"})))
	require.NoError(t, os.RemoveAll(filepath.Join(tree.Dir, "dir")))
	files{"a": "x\n", "patched": "1\n", "dir": "-> " + outside, "build.out": "kept"}.write(t, tree.Dir)

	_, err := tree.ReadFile(t.Context(), "dir/b")
	requireMistake(t, err, "cannot read dir/b")
	undone, err := tree.Revert(t.Context())
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"a", "patched", "dir/b"}, undone)
	assert.Equal(t, []string{"a\n", "2\n", "b\n", "kept"}, []string{read(t, tree.Dir, "a"), read(t, tree.Dir, "patched"), read(t, tree.Dir, "dir/b"), read(t, tree.Dir, "build.out")})
	assert.Equal(t, "not the repository's", read(t, outside, "b"))
}

func TestGitReadsNoSettingsThatWereWrittenInTheTree(t *testing.T) {
	tree, marker := checkout(t, files{"sub/a": "a\n", "same": "same\n", "link": "-> same"}.repo(t)), filepath.Join(t.TempDir(), "ran")
	require.NoError(t, os.RemoveAll(filepath.Join(tree.Dir, ".git")))
	git(t, tree.Dir, "init", "--quiet")
	git(t, tree.Dir, "config", "core.fsmonitor", "touch "+marker)
	git(t, tree.Dir, "config", "filter.x.clean", "touch "+marker)
	files{".gitattributes": "* filter=x\n", "sub/a": "changed\n", "same": "same\n"}.write(t, tree.Dir)
	require.NoError(t, syscall.Mkfifo(filepath.Join(tree.Dir, "sub/.gitattributes"), 0o644))
	undone, err := tree.Revert(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"sub/a"}, undone)
	assert.NoFileExists(t, marker)
}

func TestKeepTakesOnlyTheNamedRegularFiles(t *testing.T) {
	repo := files{"a": "a\n", "b": "b\n", "c": "c\n", ".gitignore": "*.log\n"}.repo(t)
	tree := checkout(t, repo)
	files{"a": "A\n", "b": "B\n", "gen.sh": "#!/bin/sh\n", "x.log": "x"}.write(t, tree.Dir)
	require.NoError(t, os.Remove(filepath.Join(tree.Dir, "c")))
	require.NoError(t, syscall.Mkfifo(filepath.Join(tree.Dir, "pipe"), 0o644))

	patch, err := tree.Keep(t.Context(), []string{"a", "c", "gen.sh", "x.log"})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "c", "gen.sh", "x.log"}, patch.Paths())
	assert.True(t, patch[1].Deleted())
	assert.Equal(t, workspace.ModeExecutable, patch[2].Mode)
	files{".gitignore": "!x.log\n"}.write(t, tree.Dir)
	ignored, err := repo.Ignored(t.Context(), patch)
	require.NoError(t, err)
	assert.Equal(t, []string{"x.log"}, ignored)

	_, err = tree.Keep(t.Context(), []string{"pipe"})
	requireMistake(t, err, "not a regular file")
	_, err = tree.Keep(t.Context(), []string{"never-made"})
	requireMistake(t, err, "cannot keep")
}

func TestSearchSeesThePatchAndIsBounded(t *testing.T) {
	repo := files{"src/a.py": "total(1)\ntotal(22)\n", "docs/a.md": "total(3)\n"}.repo(t)
	patch := apply(t, repo, workspace.Edit{File: "src/b.py", Replace: "total(4)\n"})
	search := func(pattern, under string, limit int) ([]string, bool) {
		matches, more, err := repo.Search(t.Context(), patch, pattern, under, limit)
		require.NoError(t, err)
		return matches, more
	}
	matches, more := search(`total\(\d\)`, "src", 10)
	assert.Equal(t, []string{"src/a.py:1:total(1)", "src/b.py:1:total(4)"}, matches)
	assert.False(t, more)
	matches, more = search("total(", "", 2)
	assert.Equal(t, []string{"docs/a.md:1:total(3)", "src/a.py:1:total(1)"}, matches)
	assert.True(t, more)
	matches, _ = search("--output=x", ".", 2)
	assert.Empty(t, matches)
}
