package testrig

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// SharedData returns the path of a file or folder under ../shared/data, beside
// the checkout. A clone does not include that data, so without it the test is
// skipped even under CI=true.
func SharedData(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(checkout(t), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		skip(t, "no shared data: "+err.Error())
	}
	return path
}

// startDir is read before any test can change the working folder.
var startDir, errStartDir = os.Getwd()

func checkout(t testing.TB) string {
	t.Helper()
	require.NoError(t, errStartDir)
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatalf("no go.mod above %s", startDir)
	return ""
}
