package sandbox

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const keptAtEachEnd = MaxOutputBytes / 2

// Output keeps the start and the end of what is written to it, in constant memory. Its zero value is ready.
type Output struct {
	stream     io.Writer
	head, tail []byte
	total      int64
}

func (o *Output) Write(p []byte) (int, error) {
	if o.stream != nil && len(p) > 0 {
		_, _ = o.stream.Write(p) // The rest must be read in any case, to reach the command's end.
	}
	o.total += int64(len(p))
	room := min(keptAtEachEnd-len(o.head), len(p))
	o.head = append(o.head, p[:room]...)
	o.tail = append(o.tail, last(p[room:], keptAtEachEnd)...)
	if len(o.tail) > 4*keptAtEachEnd {
		o.tail = append(o.tail[:0], last(o.tail, keptAtEachEnd)...)
	}
	return len(p), nil
}

// String is valid UTF-8.
func (o *Output) String() string {
	if o.total <= MaxOutputBytes {
		return valid(string(o.head) + string(o.tail))
	}
	head, tail := withoutCutEnd(o.head), withoutCutStart(last(o.tail, keptAtEachEnd))
	leftOut := o.total - int64(len(head)+len(tail))
	return valid(fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, leftOut, tail))
}

// valid uses "?" because U+FFFD takes three bytes, and would let binary output outgrow the bound.
func valid(text string) string { return strings.ToValidUTF8(text, "?") }

func last(p []byte, n int) []byte { return p[max(0, len(p)-n):] }

func withoutCutEnd(p []byte) []byte {
	for n := 1; n < utf8.UTFMax; n++ {
		if !utf8.FullRune(last(p, n)) {
			return p[:len(p)-n]
		}
	}
	return p
}

func withoutCutStart(p []byte) []byte {
	for n := 1; n < utf8.UTFMax && !utf8.RuneStart(p[0]); n++ {
		p = p[1:]
	}
	return p
}
