package graph

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/syntax"
)

var request = regexp.MustCompile("(?:\\b(GET|POST|PUT|PATCH|DELETE) +(?:https?://[\\w.:-]+)?|localhost(?::\\d+)?|[\\s`'\"(])(/[\\w./{}:<>%-]*)")

// RoutesIn returns the routes that serve the requests in a text, such as "POST /orders/7/ship".
func (g *Graph) RoutesIn(text string) []Symbol {
	if len(g.Routes) == 0 {
		return nil
	}
	var found []Symbol
	for _, match := range request.FindAllStringSubmatch(text, 100) {
		var best []Symbol
		bestFit := 0
		for _, route := range g.Routes {
			switch fit := fit(route.Fact().Name, match[1], strings.TrimRight(match[2], ".:")); {
			case fit > bestFit:
				best, bestFit = []Symbol{route}, fit
			case fit == bestFit && fit > 0:
				best = append(best, route)
			}
		}
		found = append(found, where(best, func(route Symbol) bool { return !slices.Contains(found, route) })...)
	}
	return found
}

// fit is 0 if a route does not serve a request, and higher the more of it the route spells out.
// Routers are mounted under prefixes, so the route need only match the end.
func fit(route, method, url string) int {
	methods, pattern, _ := strings.Cut(route, " ")
	if !strings.Contains(methods, method) && methods != syntax.AnyMethod {
		return 0
	}
	slash := func(r rune) bool { return r == '/' }
	want, have := strings.FieldsFunc(pattern, slash), strings.FieldsFunc(url, slash)
	if len(want) > len(have) {
		return 0
	}
	literal := 0
	for i, segment := range want {
		if segment == have[len(have)-len(want)+i] {
			literal++
		} else if !strings.ContainsAny(segment, "{:<*(") {
			return 0
		}
	}
	if literal == 0 && (method == "" || len(want) != len(have)) {
		return 0
	}
	return 1 + literal + len(want)
}

// Reach returns the symbols that a symbol calls, directly or not, each with its distance.
func (g *Graph) Reach(start Symbol, depth int) []Step {
	return walk(start, depth, g.Callees, func(call Call) Symbol { return call.To })
}

// Reachers returns the product's symbols that call a symbol, directly or not.
func (g *Graph) Reachers(start Symbol, depth int) []Step {
	callers := func(to Symbol) []Call { return g.callersIn(g.sources, to) }
	return walk(start, depth, callers, func(call Call) Symbol { return call.From })
}

// Step is a symbol that a walk came to, nearest first.
type Step struct {
	Symbol
	// Calls lead from the start of the walk to the symbol.
	Calls []Call
}

func walk(start Symbol, depth int, edges func(Symbol) []Call, far func(Call) Symbol) []Step {
	const maxSteps = 60
	steps, seen := []Step{{Symbol: start}}, map[Symbol]bool{start: true}
	for i := 0; i < min(len(steps), maxSteps) && len(steps[i].Calls) < depth; i++ {
		for _, call := range edges(steps[i].Symbol) {
			if next := far(call); !seen[next] {
				seen[next] = true
				steps = append(steps, Step{next, append(slices.Clip(steps[i].Calls), call)})
			}
		}
	}
	return steps[1:]
}
