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

func bm25(query *words.Query, bags []words.Bag) []float64 {
	return scaled(query.BM25(query.Matches(bags)))
}

// textSignals compare the report's words with those of each file.
func (e *Evidence) textSignals() {
	texts := e.bags(func(file *corpus.File) words.Bag { return file.Text })
	names := e.bags(func(file *corpus.File) words.Bag { return file.Names })
	paths := e.bags(func(file *corpus.File) words.Bag {
		return words.NewBag(e.splitter.Terms(nil, strings.TrimSuffix(file.Path, path.Ext(file.Path))))
	})
	stems := e.bags(func(file *corpus.File) words.Bag { return words.NewBag(e.splitter.Terms(nil, graph.Stem(file))) })
	for _, field := range e.fields() {
		e.add(field.name+"_text", bm25(field.query, texts), say("shares words with the report"))
		e.add(field.name+"_names", bm25(field.query, names), say("defines names like the report's words"))
		e.add(field.name+"_path", bm25(field.query, paths), say("its path has the report's words"))
		e.add(field.name+"_file_name", bm25(field.query, stems), say("its path has the report's words"))
		covered := e.zeros()
		for i, match := range field.query.Matches(stems) {
			covered[i] = match.Coverage()
		}
		e.add(field.name+"_file_name_share", covered, say("its path has the report's words"))
		e.add(field.name+"_rare_words", apply(field.query.Rare(field.query.Matches(texts)), saturate), say("has words of the report that few files have"))
		e.passageSignal(field)
	}

	phrases := e.bags(func(file *corpus.File) words.Bag { return file.Phrases })
	e.add("title_pairs", bm25(words.NewQuery(e.splitter.Phrases(nil, e.titleText, 2)), phrases), say("has phrases of the report"))
	e.add("report_pairs", bm25(words.NewQuery(e.splitter.Phrases(nil, e.text, 2)), phrases), say("has phrases of the report"))
	triples := words.NewQuery(e.splitter.Phrases(nil, e.text, 3))
	matches := triples.Matches(phrases)
	e.add("report_triples", scaled(triples.BM25(matches)), say("has phrases of the report"))
	e.add("quoted", apply(triples.Rare(matches), func(v float64) float64 { return saturate(v / 4) }), say("has text that the report quotes"))
	message := words.NewQuery(e.splitter.Phrases(nil, e.failure.Message, 3))
	e.add("message", apply(message.Rare(message.Matches(phrases)), saturate), say("has the text of the error message"))
}

// passageSignal scores a file by its best definition, which the rest of a long file would dilute.
func (e *Evidence) passageSignal(field field) {
	var symbols []graph.Symbol
	var bags []words.Bag
	var owners []int
	for i, file := range e.Files {
		for _, passage := range file.Passages {
			symbols, bags, owners = append(symbols, graph.Symbol{File: file, Index: passage.Fact}), append(bags, passage.Text), append(owners, i)
		}
	}
	scores := bm25(field.query, bags)
	values, leaders := e.zeros(), make([]graph.Symbol, len(e.Files))
	for i, score := range scores {
		if score > values[owners[i]] {
			values[owners[i]], leaders[owners[i]] = score, symbols[i]
		}
	}
	many := e.zeros()
	for place, i := range best(scores, 2000) {
		e.symbols[symbols[i]] += scores[i]
		many[owners[i]] += 1 / float64(place+3)
	}
	why := func(file int) string {
		if leaders[file].Index < 0 {
			return "shares words with the report"
		}
		return quote(leaders[file].Name()) + " reads like the report"
	}
	e.add(field.name+"_passage", values, why)
	e.add(field.name+"_passages", many, why)
}

// saturate maps a count of clues to between 0 and 1, so that the first counts most.
func saturate(clues float64) float64 { return clues / (clues + 1) }
