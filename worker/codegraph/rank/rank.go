// Package rank orders a repository's source files by how likely a report is about them.
//
// A file's score is a weighted sum of signals. The weights are in weights.json, which bench/locate fits.
package rank

import (
	_ "embed"
	"encoding/json"
	"slices"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/graph"
)

//go:embed weights.json
var weightsFile []byte

// Evidence is all that is known about the candidates for one report.
type Evidence struct {
	Files   []*corpus.File
	Signals []Signal
	// Frames are the places of the report's stack trace that are in the repository, innermost first.
	Frames []Place
	// Routes are those that the report names.
	Routes []graph.Symbol
	// Tests are those that read most like the report, best first.
	Tests []*corpus.File
	// Missing are the names that the report says do not exist.
	Missing []string

	*question
	graph    *graph.Graph
	commits  []corpus.Commit
	position map[string]int
	// symbols scores the definitions, to order those of one file.
	symbols map[graph.Symbol]float64
}

// Place is a line of a file.
type Place struct {
	graph.Symbol
	Line int
}

// Gather weighs nothing yet: it measures every signal for every source file.
func Gather(c *corpus.Corpus, g *graph.Graph, title, body string, failed failure.Failure) *Evidence {
	e := &Evidence{
		question: newQuestion(title, body, failed), graph: g, commits: c.Commits,
		position: map[string]int{}, symbols: map[graph.Symbol]float64{},
	}
	for _, file := range c.Files {
		if file.IsSource() && file.Text != "" {
			e.position[file.Path] = len(e.Files)
			e.Files = append(e.Files, file)
		}
	}
	if len(e.Files) == 0 {
		return e
	}
	e.textSignals()
	e.mentionSignals()
	e.traceSignals()
	e.historySignals()
	e.testSignals()
	e.neighbourSignals()
	e.priorSignals()
	return e
}

// Suspect is a file and the case against it.
type Suspect struct {
	File *corpus.File
	// Score is the file's share of the suspicion: those of all files add up to 1.
	Score   float64
	Reasons []string
	Symbols []graph.Symbol
}

// Top returns the likeliest files, likeliest first.
func (e *Evidence) Top(count int) []Suspect {
	var weights map[string]float64
	if err := json.Unmarshal(weightsFile, &weights); err != nil {
		panic(err)
	}
	scores := e.zeros()
	for _, signal := range e.Signals {
		for file, value := range signal.Values {
			scores[file] += weights[signal.Name] * value
		}
	}
	shares := Softmax(scores)
	var suspects []Suspect
	for _, file := range best(shares, count) {
		suspects = append(suspects, Suspect{e.Files[file], shares[file], e.reasons(file, weights), e.topSymbols(e.Files[file])})
	}
	return suspects
}

// reasons puts into words the signals that added most to a file's score.
func (e *Evidence) reasons(file int, weights map[string]float64) []string {
	const maxReasons = 3
	parts := make([]float64, len(e.Signals))
	for i, signal := range e.Signals {
		if signal.why != nil {
			parts[i] = weights[signal.Name] * signal.Values[file]
		}
		if signal.particular {
			parts[i] *= 3 // a person can check it
		}
	}
	var reasons []string
	for _, i := range best(parts, len(parts)) {
		if reason := e.Signals[i].why(file); len(reasons) < maxReasons && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

func (e *Evidence) topSymbols(file *corpus.File) []graph.Symbol {
	const maxSymbols = 3
	scores := make([]float64, len(file.Facts))
	for i, fact := range file.Facts {
		if fact.Defines() {
			scores[i] = e.symbols[graph.Symbol{File: file, Index: int32(i)}]
		}
	}
	var symbols []graph.Symbol
	for _, i := range best(scores, maxSymbols) {
		symbols = append(symbols, graph.Symbol{File: file, Index: int32(i)})
	}
	return symbols
}
