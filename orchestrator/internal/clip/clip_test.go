package clip

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBytesKeepsWholeCharacters(t *testing.T) {
	assert.Equal(t, "日本語", Bytes("日本語", 9))
	assert.Equal(t, "日…", Bytes("日本語", 8))
}

func TestLinesKeepsWholeLines(t *testing.T) {
	assert.Equal(t, "a\n`@someone`", Lines("a\n`@someone`", 12))
	assert.Equal(t, "a\n…", Lines("a\n`@someone`", 11))
	assert.Equal(t, "…", Lines("`@someone`", 9))
}
