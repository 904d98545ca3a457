package corpus

import (
	"bytes"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/syntax"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

// State is how far a file could be read.
type State uint8

// The states.
const (
	Missing     State = iota // the git folder lacks its blob
	MachineMade              // generated, minified, binary or too large
	TextOnly                 // no grammar
	Broken                   // parsed with errors, so its facts may be incomplete
	Parsed
)

// Content is what the index keeps of a blob.
type Content struct {
	State State
	Lines int
	Facts []syntax.Fact
	// Text has all of a source file's terms, and Names those of the names that it defines.
	Text, Names words.Bag
	// Phrases has a source file's runs of two and three words.
	Phrases words.Bag
	// Passages divide the text of a source or test file among the definitions.
	Passages []Passage
}

// Passage is the text of a definition, less that of the definitions inside it.
type Passage struct {
	// Fact is the position of the definition, or -1 for what lies outside all.
	Fact int32
	Text words.Bag
}

func analyse(file *File, source []byte, splitter *words.Splitter) Content {
	if source == nil || machineMade(source) {
		return Content{State: MachineMade}
	}
	content := Content{State: TextOnly}
	if language := syntax.For(file.Path); language != nil {
		var clean bool
		if content.Facts, clean = language.Facts(source); clean {
			content.State = Parsed
		} else {
			content.State = Broken
		}
	}
	content.Lines = bytes.Count(source, []byte("\n")) + 1
	if file.Role == Support {
		return content
	}
	text := string(source)
	passages := content.divide(text, splitter)
	if file.Role == Source {
		var names []words.Term
		for _, fact := range content.Facts {
			if fact.Defines() {
				names = splitter.Terms(names, fact.Name)
			}
		}
		content.Text, content.Names = words.NewBag(slices.Concat(passages...)), words.NewBag(names)
		content.Phrases = words.NewBag(splitter.Phrases(nil, text, 2, 3))
	}
	for i, terms := range passages {
		if len(terms) == 0 {
			continue
		}
		if i > 0 {
			terms = splitter.Terms(terms, content.Facts[i-1].Of)
		}
		content.Passages = append(content.Passages, Passage{Fact: int32(i - 1), Text: words.NewBag(terms)})
	}
	return content
}

// divide returns the terms that lie outside all definitions, and then those of each fact.
func (content *Content) divide(text string, splitter *words.Splitter) [][]words.Term {
	passages := make([][]words.Term, len(content.Facts)+1)
	for _, owner := range owners(content.Facts, content.Lines) {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		passages[owner+1] = splitter.Terms(passages[owner+1], line)
	}
	return passages
}

// owners returns, for each line, the position of the innermost class, function or route, or -1.
func owners(facts []syntax.Fact, lines int) []int32 {
	owners := make([]int32, lines)
	for i := range owners {
		owners[i] = -1
	}
	for i, fact := range facts {
		for line := fact.Line; fact.Kind < syntax.Value && line <= min(fact.End, int32(lines)); line++ {
			owners[line-1] = int32(i)
		}
	}
	return owners
}
