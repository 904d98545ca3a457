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
	pathLike   = regexp.MustCompile(`[\w@.\\/-]*\w\.[a-z]{1,6}\b`)
	moduleLike = regexp.MustCompile(`\w+(?:[./\\]\w+)+`)
	// codeLike marks a word as a name in code, by what is around it or inside it.
	codeLike = regexp.MustCompile("`[^`\n]+`|\\w+\\(|\\w+(?:(?:\\.|::|->)\\w+)+|\\w+_\\w+|\\w*[a-z][A-Z]\\w*")
	// frameLine is a line of a stack trace, whose paths and names are a signal of their own.
	frameLine = regexp.MustCompile(`(?m)^\s*(?:File ".*", line \d+.*\n.*|at .*:\d+.*|#\d+ .*)$`)
)

// clues adds up what a report says about each file, and remembers the strongest for the reason.
type clues struct {
	*Evidence
	total, strongest []float64
	reason           []string
}

func (e *Evidence) newClues() clues {
	return clues{e, e.zeros(), e.zeros(), make([]string, len(e.Files))}
}

func (c clues) note(file *corpus.File, weight float64, reason string) {
	if i, ok := c.position[file.Path]; ok {
		if c.total[i] += weight; weight > c.strongest[i] {
			c.strongest[i], c.reason[i] = weight, reason
		}
	}
}

func (c clues) why(file int) string { return c.reason[file] }

// mentionSignals find the files, modules and definitions that the report names.
func (e *Evidence) mentionSignals() {
	said := frameLine.ReplaceAllString(e.text, "")
	files := e.newClues()
	for _, name := range distinct(pathLike.FindAllString(said, -1)) {
		found := e.graph.FilesAt(strings.ReplaceAll(name, `\`, "/"))
		for _, file := range found {
			files.note(file, 1/float64(len(found)), "the report names this file")
		}
	}
	e.add("named_file", files.strongest, files.why)
	e.add("named_file_share", scaledBySum(slices.Clone(files.strongest)), files.why)

	modules := e.newClues()
	for _, name := range distinct(moduleLike.FindAllString(said, -1)) {
		e.noteModule(modules, name)
	}
	e.add("named_module", modules.strongest, modules.why)

	title := e.namedDefinitions(e.titleText)
	e.add("title_definitions", apply(title.total, saturate), title.why)
	titleCode := e.namedDefinitions(strings.Join(codeLike.FindAllString(e.titleText, -1), " "))
	e.add("title_code_definitions", apply(titleCode.total, saturate), titleCode.why)
	all := e.namedDefinitions(said)
	e.add("report_definitions", apply(all.total, saturate), all.why)
	code := e.namedDefinitions(strings.Join(codeLike.FindAllString(said, -1), " "))
	e.add("code_definitions", apply(code.total, saturate), code.why)
	e.add("code_definition", code.strongest, code.why)
	e.add("named_method", e.namedMethods(said), say("the report names one of its classes and a method of it"))
}

// noteModule credits the module that the longest run of a dotted name's parts stands for.
func (e *Evidence) noteModule(modules clues, name string) {
	parts := slices.Collect(words.Identifiers(name))
	parts = parts[max(0, len(parts)-8):]
	for length := len(parts); length >= 2; length-- {
		for start := 0; start+length <= len(parts); start++ {
			found := e.graph.Module(strings.Join(parts[start:start+length], "/"))
			for _, file := range found {
				modules.note(file, 1/float64(len(found)), "the report names "+quote(name))
			}
			if found != nil {
				return
			}
		}
	}
}

// namedDefinitions credits the files that define the names in a text: the fewer do, the more.
func (e *Evidence) namedDefinitions(text string) clues {
	found := e.newClues()
	for _, name := range distinct(slices.Collect(words.Identifiers(text))) {
		var files []*corpus.File
		symbols := e.productDefinitions(name)
		for _, symbol := range symbols {
			files = append(files, symbol.File)
			e.symbols[symbol] += 0.3 / float64(len(symbols))
		}
		files = slices.Compact(files)
		for _, file := range files {
			found.note(file, 1/float64(len(files)), "defines "+quote(name)+", which the report names")
		}
	}
	return found
}

func (e *Evidence) namedMethods(text string) []float64 {
	names := distinct(slices.Collect(words.Identifiers(text)))
	values := e.zeros()
	for _, name := range names {
		symbols := slices.DeleteFunc(e.productDefinitions(name), func(s graph.Symbol) bool {
			_, named := slices.BinarySearch(names, s.Fact().Of)
			return !named
		})
		for _, symbol := range symbols {
			e.credit(values, symbol.File.Path, 1/float64(len(symbols)))
			e.symbols[symbol] += 0.5 / float64(len(symbols))
		}
	}
	return apply(values, saturate)
}

func (e *Evidence) productDefinitions(name string) []graph.Symbol {
	if len(name) < 3 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.graph.Defined(name)), func(s graph.Symbol) bool { return !s.File.IsSource() })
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
