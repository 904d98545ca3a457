package rank

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/graph"
)

// traceSignals follow the way that the failing code ran: by the stack trace, by the calls of a name
// that does not exist, and from the routes that the report names.
func (e *Evidence) traceSignals() {
	for _, frame := range e.failure.Frames {
		if files := e.graph.FilesAt(frame.Path); len(files) == 1 {
			e.Frames = append(e.Frames, Place{graph.At(files[0], frame.Line), frame.Line})
		}
	}
	places := slices.DeleteFunc(slices.Clone(e.Frames), func(place Place) bool { return !place.File.IsSource() })
	trace := e.newClues()
	for depth, place := range places {
		trace.note(place.File, 1/float64(depth+1), fmt.Sprintf("line %d is in the stack trace", place.Line))
		e.symbols[place.Symbol] += 1 + 3/float64(depth+1)
	}
	e.Missing = failure.MissingNames(cmp.Or(e.failure.Message, e.text)) // a compiler raises no exception
	for _, name := range e.Missing[:min(len(e.Missing), 5)] {
		if e.graph.Defined(name) != nil {
			continue
		}
		calls := e.graph.Mentions(name)
		for _, call := range calls {
			// It outweighs the innermost frame by a hair, as it makes the better reason.
			trace.note(call.From.File, 1.01/float64(len(calls)), fmt.Sprintf("line %d calls %s, which is not defined", call.Line, quote(name)))
			e.symbols[call.From] += 4 / float64(len(calls))
		}
		if len(calls) == 1 && len(places) == 0 {
			e.Frames = append(e.Frames, Place{calls[0].From, calls[0].Line})
		}
	}
	e.Routes = e.graph.RoutesIn(e.text)
	for _, route := range e.Routes[:min(len(e.Routes), 5)] {
		for _, step := range e.graph.Reach(route, 3) {
			trace.note(step.File, 0.3/float64(len(e.Routes)), "serves "+route.Name())
			e.symbols[step.Symbol] += 0.5
		}
	}
	trace.add("trace", trace.strongest)
}
