package sandbox_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

func owner(t *testing.T, path string) int {
	t.Helper()
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return int(info.Sys().(*syscall.Stat_t).Uid)
}

func TestRemoveAllIgnoresModesAndFollowsNoLink(t *testing.T) {
	outside := folder(t, map[string]string{"file": ""})
	require.NoError(t, os.Chmod(outside, 0o555))
	dir := folder(t, map[string]string{"locked/read-only/file": ""})
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, "locked/read-only/link")))
	require.NoError(t, os.Chmod(filepath.Join(dir, "locked/read-only"), 0o555))
	require.NoError(t, os.Chmod(filepath.Join(dir, "locked"), 0))
	require.NoError(t, os.Chmod(dir, 0))

	require.NoError(t, sandbox.RemoveAll(dir))

	assert.NoDirExists(t, dir)
	assert.FileExists(t, filepath.Join(outside, "file"))
	info, err := os.Stat(outside)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o555), info.Mode().Perm())
	assert.NoError(t, sandbox.RemoveAll(dir), "a folder that is gone")
}
