package rank

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/graph"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

var (
	pathLike = regexp.MustCompile(`[\w@.\\/-]*\w\.[a-z]{1,6}\b`)
	// codeLike marks a word as a name in code, by what is around it or inside it.
	codeLike = regexp.MustCompile("`[^`\n]+`|\\w+\\(|\\w+(?:(?:\\.|::|->)\\w+)+|\\w+_\\w+|\\w*[a-z][A-Z]\\w*")
	// frameLine is a line of a stack trace, whose paths and names are a signal of their own.
	frameLine = regexp.MustCompile(`(?m)^\s*(?:File ".*", line \d+.*\n.*|at .*:\d+.*|(?:# )?#\d+ .*|\S+\.py:\d+: .*)$`)
)

// mentionSignals find the files and definitions that the report names.
func (e *Evidence) mentionSignals() {
	said := frameLine.ReplaceAllString(e.text, "")
	files := e.newClues()
	for _, name := range distinct(pathLike.FindAllString(said, -1)) {
		found := e.graph.FilesAt(strings.ReplaceAll(name, `\`, "/"))
		for _, file := range found {
			files.note(file, 1/float64(len(found)), "the report names this file")
		}
	}
	files.add("named_file", files.strongest)
	files.add("named_file_share", scaledBySum(slices.Clone(files.strongest)))

	title := e.namedDefinitions(e.titleText)
	title.add("title_definitions", apply(title.total, saturate))
	code := e.namedDefinitions(codeIn(said))
	code.add("code_definition", code.strongest)
}

func codeIn(text string) string { return strings.Join(codeLike.FindAllString(text, -1), " ") }

// namedDefinitions credits the files that define the names in a text: the fewer do, the more.
func (e *Evidence) namedDefinitions(text string) clues {
	found := e.newClues()
	names := distinct(slices.Collect(words.Identifiers(text)))
	for _, name := range names {
		if len(name) < 3 {
			continue
		}
		var files []*corpus.File
		symbols := slices.DeleteFunc(slices.Clone(e.graph.Defined(name)), func(s graph.Symbol) bool { return !s.File.IsSource() })
		for _, symbol := range symbols {
			files = append(files, symbol.File)
			e.symbols[symbol] += 0.5 / float64(len(symbols))
			if _, withItsClass := slices.BinarySearch(names, symbol.Fact().Of); withItsClass {
				e.symbols[symbol] += 0.5
			}
		}
		files = slices.Compact(files)
		for _, file := range files {
			found.note(file, 1/float64(len(files)), "defines "+quote(name)+", which the report names")
		}
	}
	return found
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func scaledBySum(values []float64) []float64 {
	total := 0.0
	for _, value := range values {
		total += value
	}
	return apply(values, func(value float64) float64 { return value / max(total, 1) })
}
