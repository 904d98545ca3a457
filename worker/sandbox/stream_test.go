package sandbox

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// inPieces reads text in pieces of drawn sizes, as a pipe delivers it.
func inPieces(t *rapid.T, text string, largest int) io.Reader {
	var pieces []io.Reader
	for text != "" {
		n := min(len(text), rapid.IntRange(1+largest/20, largest).Draw(t, "piece"))
		pieces, text = append(pieces, struct{ io.Reader }{strings.NewReader(text[:n])}), text[n:]
	}
	return struct{ io.Reader }{io.MultiReader(pieces...)}
}

func TestAMarkerIsFoundWhereverReadsSplitIt(t *testing.T) {
	const marker = "\x1eAB\x1eAC"
	rapid.Check(t, func(t *rapid.T) {
		nearMisses := rapid.StringOf(rapid.RuneFrom([]rune("\x1eABC")))
		text := nearMisses.Draw(t, "before") + marker + nearMisses.Draw(t, "after")
		before, after, _ := strings.Cut(text, marker)
		in, out := bufio.NewReaderSize(inPieces(t, text, 10), 16), new(bytes.Buffer)

		require.NoError(t, copyUntil(out, in, marker))

		rest, err := io.ReadAll(in)
		require.NoError(t, err)
		require.Equal(t, []string{before, after}, []string{out.String(), string(rest)})
	})
}

func TestOutputKeepsWholeCharactersOfItsStartAndEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.StringOfN(rapid.RuneFrom([]rune("aé€😀")), 1, 9, -1).Draw(t, "unit")
		size := rapid.SampledFrom([]int{0, MaxOutputBytes / 2, MaxOutputBytes, 5 * MaxOutputBytes}).Draw(t, "size")
		text := strings.Repeat(unit, size/len(unit)+rapid.IntRange(0, 2).Draw(t, "extra"))
		var out Output
		_, err := io.Copy(&out, inPieces(t, text, 40_000))
		require.NoError(t, err)

		if len(text) <= MaxOutputBytes {
			require.Equal(t, text, out.String())
			return
		}
		parts := strings.Split(out.String(), "\n")
		kept := len(parts[0]) + len(parts[2])
		require.True(t, strings.HasPrefix(text, parts[0]) && strings.HasSuffix(text, parts[2]))
		require.InDelta(t, MaxOutputBytes-3, kept, 3)
		require.Equal(t, fmt.Sprintf("[%d bytes left out]", len(text)-kept), parts[1])
	})
}
