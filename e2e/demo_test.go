package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
)

func TestDemoPassesInAnEmptyFolder(t *testing.T) {
	t.Parallel()
	testrig.Bubblewrap(t)
	testrig.Programs(t, "php", "npm", "python3")
	args := []string{"demo", "--once"}
	scenarios := []string{"ledger-vat-overstated", "orders-return-crash", "storefront-last-page"}
	for _, id := range scenarios {
		args = append(args, "--scenario", id)
	}
	dir := t.TempDir()
	output, err := run(t, dir, settings{"FIXPOINT_SANDBOX": "bubblewrap", "FIXPOINT_DATA_DIR": sandboxedDir(t)}, program(t), args...)

	require.NoError(t, err, output)
	assert.Contains(t, output, "SCRIPTED")
	assert.Contains(t, output, fmt.Sprintf("%d of %[1]d incidents ended with a verified pull request.", len(scenarios)))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}
