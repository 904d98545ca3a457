package cache_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/cache"
)

func TestOldestValuesMakeRoom(t *testing.T) {
	c := cache.Cache{Dir: filepath.Join(t.TempDir(), "odd name?#"), MaxBytes: 1 << 20}
	value := strings.Repeat("\x00x", 50_000)
	for i := range 50 {
		require.NoError(t, c.Put(t.Context(), map[string]string{strconv.Itoa(i): value}))
	}
	assert.Equal(t, map[string]string{"49": value}, c.Get(t.Context(), []string{"0", "49", "never"}))
	info, err := os.Stat(filepath.Join(c.Dir, "codegraph.db"))
	require.NoError(t, err)
	assert.Less(t, info.Size(), c.MaxBytes*3/2)
}
