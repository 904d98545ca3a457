package codegraph

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/graph"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/rank"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/syntax"
)

const (
	defaultTop = 10
	maxListed  = 10
)

// Report is what someone, or a test run, says went wrong.
type Report struct {
	Title, Body string
	Failure     failure.Failure
}

// Locate returns the context pack for a report, with at most top suspects.
func (x *Index) Locate(ctx context.Context, report Report, top int) (Pack, error) {
	if top <= 0 {
		top = defaultTop
	}
	evidence := rank.Gather(x.corpus, x.graph, report.Title, report.Body, report.Failure)
	suspects := evidence.Top(top)
	pack := Pack{
		Failure: report.Failure, NearMisses: x.nearMisses(evidence.Missing, report.Failure.Message), Source: FromText, Notes: x.notes(),
		SuspectedFiles: []Suspect{}, Trace: []Place{}, Impact: Impact{[]Place{}, []Place{}}, Tests: []string{}, SafePatchScope: []string{},
	}
	if len(suspects) == 0 {
		pack.Notes = append(pack.Notes, "The tree has no source files to rank.")
		return pack, ctx.Err()
	}
	for _, suspect := range suspects {
		pack.SuspectedFiles = append(pack.SuspectedFiles, Suspect{
			Path: suspect.File.Path, Score: math.Round(suspect.Score*1e4) / 1e4, Symbols: placesOf(suspect.Symbols),
			Why: cmp.Or(strings.Join(suspect.Reasons, "; "), "nothing in the report points here"),
		})
	}
	if suspects[0].File.State != corpus.TextOnly {
		pack.Source = FromGraph
	}
	likely := likeliest(suspects)
	var walks sync.WaitGroup
	walks.Go(func() { pack.Trace = x.trace(evidence, suspects) })
	walks.Go(func() { pack.Impact = x.impact(likely) })
	for _, suspect := range likely {
		pack.SafePatchScope = append(pack.SafePatchScope, suspect.File.Path)
	}
	pack.Tests = first(distinct(slices.Concat(x.failingTests(evidence, report.Failure), x.coveringTests(evidence, likely))), maxListed)
	walks.Wait()
	for _, place := range slices.Concat(pack.Trace, first(pack.NearMisses, 1)) {
		if x.corpus.File(place.Path).IsSource() {
			pack.SafePatchScope = append(pack.SafePatchScope, place.Path)
		}
	}
	pack.SafePatchScope = distinct(append(pack.SafePatchScope, first(pack.Tests, 3)...))
	return pack, ctx.Err()
}

// likeliest returns the few suspects that hold nearly all of the suspicion.
func likeliest(suspects []rank.Suspect) []rank.Suspect {
	const enough, most = 0.9, 5
	count := 0
	for share := 0.0; share < enough && count < min(most, len(suspects)); count++ {
		share += suspects[count].Score
	}
	return suspects[:count]
}

func (x *Index) nearMisses(missing []string, message string) []Place {
	var places []Place
	for _, name := range first(missing, 3) {
		near := x.graph.NearMisses(name)
		// The message often names the class that lacks the method.
		inClass := func(symbol graph.Symbol) bool {
			return symbol.Fact().Of != "" && strings.Contains(message, symbol.Fact().Of)
		}
		if slices.ContainsFunc(near, inClass) {
			near = slices.DeleteFunc(near, func(symbol graph.Symbol) bool { return !inClass(symbol) })
		}
		for _, place := range placesOf(first(near, 3)) {
			place.Note = "for " + name
			places = append(places, place)
		}
	}
	return places
}

func (x *Index) impact(suspects []rank.Suspect) Impact {
	callers, routes := []Place{}, []Place{}
	for _, suspect := range first(suspects, 3) {
		for _, symbol := range first(suspect.Symbols, 1) {
			if symbol.Fact().Kind == syntax.Route {
				routes = append(routes, placeOf(symbol))
			}
			for _, step := range x.graph.Reachers(symbol, maxDepth) {
				if step.Fact().Kind == syntax.Route {
					routes = append(routes, placeOf(step.Symbol))
				} else if len(step.Calls) == 1 {
					callers = append(callers, Place{step.Name(), step.File.Path, step.Calls[0].Line, "calls " + symbol.Name()})
				}
			}
		}
	}
	return Impact{Callers: first(distinct(callers), maxListed), Routes: first(distinct(routes), maxListed)}
}

// coveringTests returns the tests of the suspects, led by those that also read like the report.
func (x *Index) coveringTests(evidence *rank.Evidence, suspects []rank.Suspect) []string {
	var files []*corpus.File
	for _, suspect := range suspects {
		files = append(files, suspect.File)
	}
	covering := x.graph.Tests(files)
	alike := slices.DeleteFunc(slices.Clone(evidence.Tests), func(test *corpus.File) bool { return !slices.Contains(covering, test) })
	return pathsOf(slices.Concat(first(alike, 2), first(covering, maxListed)))
}

// failingTests returns the test files that the failure itself names.
func (x *Index) failingTests(evidence *rank.Evidence, failed failure.Failure) []string {
	var files []*corpus.File
	for _, frame := range evidence.Frames {
		files = append(files, frame.File)
	}
	for _, test := range failed.Tests {
		// A path, a class or a function comes first, by the runner.
		name, _, _ := strings.Cut(test, "::")
		function, _, _ := strings.Cut(name[strings.LastIndexByte(name, '\\')+1:], "/")
		files = append(files, x.graph.FilesAt(name)...)
		for _, symbol := range x.graph.Defined(function) {
			files = append(files, symbol.File)
		}
	}
	return pathsOf(slices.DeleteFunc(files, func(file *corpus.File) bool { return file.Role != corpus.Test }))
}

func placeOf(symbol graph.Symbol) Place {
	return Place{Name: symbol.Name(), Path: symbol.File.Path, Line: int(symbol.Fact().Line)}
}

func placesOf(symbols []graph.Symbol) []Place {
	var places []Place
	for _, symbol := range symbols {
		places = append(places, placeOf(symbol))
	}
	return places
}

// distinct keeps the first of equal items.
func distinct[T comparable](items []T) []T {
	kept := []T{}
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
