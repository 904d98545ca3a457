package dummyapp

import (
	"io/fs"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// contents maps each file's path to its text.
func contents(t *testing.T, fsys fs.FS) map[string]string {
	t.Helper()
	tree := map[string]string{}
	require.NoError(t, fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, name)
		tree[name] = string(data)
		return err
	}))
	return tree
}

func TestEmbeddedFilesAreTheTrackedOnes(t *testing.T) {
	if exec.CommandContext(t.Context(), "git", "rev-parse", "--git-dir").Run() != nil {
		t.Skip("not a git checkout, so there is no list of tracked files")
	}
	tracked, err := exec.CommandContext(t.Context(), "git", "ls-files", "-z", "shop", "incidents").Output()
	require.NoError(t, err)

	var embedded []string
	for name := range contents(t, files) {
		embedded = append(embedded, name)
	}
	assert.ElementsMatch(t, strings.Split(strings.TrimSuffix(string(tracked), "\x00"), "\x00"), embedded)
}

func TestScenariosAreCompleteWithTheStackedOneFirst(t *testing.T) {
	scenarios, err := Scenarios()
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(scenarios), 8)
	assert.Equal(t, "ledger-monthly-summary", scenarios[0].ID)
	assert.Equal(t, "Monthly summary answers 500 for every month", scenarios[0].Title)

	for _, s := range scenarios {
		assert.Contains(t, []string{"storefront", "orders", "ledger"}, s.Project, s.ID)
		assert.NotContains(t, []string{s.Kind, s.Requires, s.Title, s.Body}, "", s.ID)
	}
}
