package corpus

import (
	"encoding/binary"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/syntax"
)

// codec writes or reads a cache value, so that one function describes both ways. Reading copies no
// string, which makes it many times faster than gob or JSON. The cache's checksum vouches for the bytes.
type codec struct {
	reading bool
	in      string
	out     []byte
}

type coded interface{ code(*codec) }

func encode(value coded) string {
	var c codec
	value.code(&c)
	return string(c.out)
}

func decode(data string, value coded) { value.code(&codec{reading: true, in: data}) }

func number[T ~int | ~int32 | ~uint8](c *codec, value *T) {
	if !c.reading {
		c.out = binary.AppendVarint(c.out, int64(*value))
		return
	}
	read, size := binary.Varint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen32)]))
	*value, c.in = T(read), c.in[size:]
}

func text[T ~string](c *codec, value *T) {
	length := len(*value)
	if number(c, &length); c.reading {
		*value, c.in = T(c.in[:length]), c.in[length:]
	} else {
		c.out = append(c.out, *value...)
	}
}

func list[T any](c *codec, items *[]T, each func(*T)) {
	length := len(*items)
	if number(c, &length); c.reading {
		*items = make([]T, length)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func (content *Content) code(c *codec) {
	number(c, &content.State)
	number(c, &content.Lines)
	text(c, &content.Text)
	text(c, &content.Names)
	text(c, &content.Phrases)
	list(c, &content.Facts, func(fact *syntax.Fact) {
		number(c, &fact.Kind)
		text(c, &fact.Name)
		text(c, &fact.Of)
		number(c, &fact.Line)
		number(c, &fact.End)
		number(c, &fact.Parent)
	})
	list(c, &content.Passages, func(passage *Passage) {
		number(c, &passage.Fact)
		text(c, &passage.Text)
	})
}

func (commit *Commit) code(c *codec) {
	text(c, &commit.Subject)
	text(c, &commit.Text)
	list(c, &commit.Paths, func(path *string) { text(c, path) })
}
