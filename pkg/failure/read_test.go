package failure_test

import (
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"pgregory.net/rapid"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
)

func TestReadFindsTheFailureAnywhereInAnyEncoding(t *testing.T) {
	encodings := []encoding.Encoding{
		encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM), utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	}
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		sample := samples[rapid.SampledFrom(slices.Sorted(maps.Keys(samples))).Draw(t, "sample")]
		noise := func() string {
			return strings.Repeat("compiling "+strings.Repeat("é", rapid.IntRange(0, 1500).Draw(t, "width"))+"\n", rapid.IntRange(0, 200).Draw(t, "lines"))
		}
		log := strings.ReplaceAll(noise()+sample.log+"\n"+noise(), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "end"))
		encoded, err := rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().String(log)
		require.NoError(t, err)

		found, excerpt, err := failure.Read(iotest.HalfReader(strings.NewReader(encoded)))
		require.NoError(t, err)
		assert.Equal(t, sample.want, found)
		assert.Equal(t, found, failure.Parse(excerpt))
		assert.Less(t, len(excerpt), 200<<10)
	})
}

// heapWatch reads nothing, and notes how much memory is in use when its turn comes.
type heapWatch struct{ bytes uint64 }

func (w *heapWatch) Read([]byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	w.bytes = stats.HeapAlloc
	return 0, io.EOF
}

func TestReadKeepsLittleOfALongLog(t *testing.T) {
	megabyte := strings.Repeat(strings.Repeat("x", 1023)+"\n", 1024)
	var before, after heapWatch
	parts := []io.Reader{&before, strings.NewReader("the start\n" + megabyte + "--- FAIL: TestEarly (0s)\n")}
	for range 20 {
		parts = append(parts, strings.NewReader(megabyte))
	}
	found, excerpt, err := failure.Read(io.MultiReader(append(parts, strings.NewReader("the end"), &after)...))
	require.NoError(t, err)
	assert.Equal(t, []string{"TestEarly"}, found.Tests)
	assert.Contains(t, excerpt, "lines left out")
	assert.True(t, strings.HasPrefix(excerpt, "the start\n"))
	assert.True(t, strings.HasSuffix(excerpt, "the end\n"))
	assert.Less(t, after.bytes, before.bytes+1<<20)
}

func TestReadRefusesAnOversizedFileUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "huge.log"))
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	require.NoError(t, file.Truncate(failure.MaxLogBytes+1))

	_, _, err = failure.Read(file)
	require.ErrorIs(t, err, failure.ErrTooLarge)
	offset, _ := file.Seek(0, io.SeekCurrent)
	assert.Zero(t, offset)
}

func TestReadReportsABrokenReader(t *testing.T) {
	_, _, err := failure.Read(io.MultiReader(strings.NewReader("a line\n"), iotest.ErrReader(os.ErrClosed)))
	assert.ErrorIs(t, err, os.ErrClosed)
}
