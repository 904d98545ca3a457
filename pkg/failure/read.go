package failure

import (
	"io"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// Read reads a log, and returns what it reports and an excerpt that reports the same.
func Read(r io.Reader) (f Failure, excerpt string, err error) {
	data, err := io.ReadAll(r)
	excerpt = text.Clip(text.Decode(data), 64<<10)
	return Parse(excerpt), excerpt, err
}
