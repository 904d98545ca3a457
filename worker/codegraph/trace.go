package codegraph

import (
	"slices"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/graph"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/rank"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/syntax"
)

// maxDepth is how many calls a route may lie above the code that it runs.
const maxDepth = 5

// trace returns one path through the code: in to where the failure shows, and on from there.
func (x *Index) trace(evidence *rank.Evidence, suspects []rank.Suspect) []Place {
	stack := stackOf(evidence)
	if stack == nil {
		if len(suspects[0].Symbols) == 0 {
			return []Place{}
		}
		focus := suspects[0].Symbols[0]
		stack = []rank.Place{{Symbol: focus, Line: int(focus.Fact().Line)}}
	}
	focus := stack[0]
	var trace []Place
	if calls := x.wayIn(focus.Symbol, evidence.Routes); calls != nil {
		stack = stack[:1]
		for _, call := range calls {
			stack = append(stack, rank.Place{Symbol: call.From, Line: call.Line})
		}
	}
	for _, place := range slices.Backward(first(stack, maxListed)) {
		trace = append(trace, Place{Name: place.Name(), Path: place.File.Path, Line: place.Line})
	}
	for _, call := range x.wayOn(focus, suspects) {
		trace = append(trace, calleeOf(call))
	}
	return trace
}

// stackOf returns the product's frames of the first stack trace, innermost first.
func stackOf(evidence *rank.Evidence) []rank.Place {
	var stack []rank.Place
	for _, frame := range evidence.Frames {
		if !frame.File.IsSource() && stack != nil {
			break
		}
		if frame.File.IsSource() && !slices.ContainsFunc(stack, func(place rank.Place) bool { return place.Symbol == frame.Symbol }) {
			stack = append(stack, frame)
		}
	}
	return stack
}

// wayIn returns the calls by which the nearest route comes to a symbol, innermost first.
func (x *Index) wayIn(to graph.Symbol, named []graph.Symbol) []graph.Call {
	// Going forwards also crosses a misspelt call, which its target does not know of.
	for _, route := range first(named, maxListed) {
		for _, step := range x.graph.Reach(route, maxDepth) {
			if step.Symbol == to {
				slices.Reverse(step.Calls)
				return step.Calls
			}
		}
	}
	for _, step := range x.graph.Reachers(to, maxDepth) {
		if step.Fact().Kind == syntax.Route {
			return step.Calls
		}
	}
	return nil
}

// wayOn returns the calls that lead on from a place: through a misspelt call if there is one, then
// through as many files as can be, and of those to the most suspect.
func (x *Index) wayOn(from rank.Place, suspects []rank.Suspect) []graph.Call {
	var best []graph.Call
	bestScore := 0.0
	for _, step := range x.graph.Reach(from.Symbol, 3) {
		score := 0.0
		for _, call := range step.Calls {
			score -= 0.01
			if call.Misspelt != "" {
				score += 10
			}
			if call.To.File != call.From.File && call.To.File != from.File {
				score++
			}
		}
		if step.Calls[0].Line == from.Line {
			score *= 2
		}
		if i := slices.IndexFunc(suspects, func(s rank.Suspect) bool { return s.File == step.File }); i >= 0 && step.File != from.File {
			score += 0.5 / float64(i+1)
		}
		if score > bestScore && step.File.IsSource() {
			best, bestScore = step.Calls, score
		}
	}
	return best
}
