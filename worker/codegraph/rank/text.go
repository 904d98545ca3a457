package rank

import (
	"path"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/graph"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

func (e *Evidence) bags(of func(*corpus.File) words.Bag) []words.Bag {
	bags := make([]words.Bag, len(e.Files))
	for i, file := range e.Files {
		bags[i] = of(file)
	}
	return bags
}

// textSignals compare the report's words with those of each file.
func (e *Evidence) textSignals() {
	texts := e.bags(func(file *corpus.File) words.Bag { return file.Text })
	names := e.bags(func(file *corpus.File) words.Bag { return file.Names })
	paths := e.bags(func(file *corpus.File) words.Bag {
		return words.NewBag(e.splitter.Terms(nil, strings.TrimSuffix(file.Path, path.Ext(file.Path))))
	})
	symbols, passages := passagesOf(e.Files)
	for _, part := range []struct {
		name  string
		query *words.Query
	}{{"title", e.title}, {"opening", e.opening}, {"report", e.whole}} {
		e.add(part.name+"_text", scaled(part.query.BM25(texts)), "shares words with the report")
		e.add(part.name+"_names", scaled(part.query.BM25(names)), "defines names like the report's words")
		e.add(part.name+"_path", scaled(part.query.BM25(paths)), "its path has the report's words")
		e.add(part.name+"_rare_words", apply(part.query.Rare(texts), saturate), "has words of the report that few files have")
		e.passageSignal(part.name+"_passage", symbols, scaled(part.query.BM25(passages)))
	}
	code := e.query(codeIn(e.text))
	e.add("code_names", scaled(code.BM25(names)), "defines names like the report's words")

	phrases := e.bags(func(file *corpus.File) words.Bag { return file.Phrases })
	e.add("phrases", scaled(e.phrases(e.text, 2).BM25(phrases)), "has phrases of the report")
	e.add("quoted", apply(e.phrases(e.text, 3).Rare(phrases), func(v float64) float64 { return saturate(v / 4) }), "has phrases of the report")
	e.add("message", apply(e.phrases(e.failure.Message, 3).Rare(phrases), saturate), "has the text of the error message")
}

func passagesOf(files []*corpus.File) (symbols []graph.Symbol, bags []words.Bag) {
	count := 0
	for _, file := range files {
		count += len(file.Passages)
	}
	symbols, bags = make([]graph.Symbol, 0, count), make([]words.Bag, 0, count)
	for _, file := range files {
		for _, passage := range file.Passages {
			symbols, bags = append(symbols, graph.Symbol{File: file, Index: passage.Fact}), append(bags, passage.Text)
		}
	}
	return symbols, bags
}

// passageSignal scores a file by its best definition, which the rest of a long file would dilute.
func (e *Evidence) passageSignal(name string, symbols []graph.Symbol, scores []float64) {
	values, leaders := e.zeros(), make([]graph.Symbol, len(e.Files))
	for i, score := range scores {
		if file := e.position[symbols[i].File.Path]; score > values[file] {
			values[file], leaders[file] = score, symbols[i]
		}
		if score > 0.1 {
			e.symbols[symbols[i]] += score
		}
	}
	e.Signals = append(e.Signals, Signal{Name: name, Values: values, particular: true, why: func(file int) string {
		if leaders[file].Index < 0 {
			return "shares words with the report"
		}
		return quote(leaders[file].Name()) + " reads like the report"
	}})
}

// saturate maps a count of clues to between 0 and 1, so that the first counts most.
func saturate(clues float64) float64 { return clues / (clues + 1) }
