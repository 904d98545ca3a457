package graph

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/syntax"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

// Subject returns a file's name without what marks a test: "cartview" for CartViewTest.php and cart_view.py.
func Subject(file *corpus.File) string {
	var parts []string
	for name := range words.Identifiers(Stem(file)) {
		parts = append(parts, where(words.Parts(name), func(part string) bool { return part != "test" && part != "tests" && part != "spec" })...)
	}
	if parts == nil {
		return strings.TrimSuffix(path.Base(path.Dir(file.Path)), "_tests")
	}
	return strings.Join(parts, "")
}

// Tests returns the test files that cover source files, best first. Earlier source files count for more.
func (g *Graph) Tests(sources []*corpus.File) []*corpus.File {
	scores := map[*corpus.File]float64{}
	tests := where(g.Files, func(file *corpus.File) bool { return file.Role == corpus.Test })
	subjects := make([]string, len(tests))
	for i, test := range tests {
		subjects[i] = Subject(test)
	}
	for place, source := range sources {
		subject, own, together := Subject(source), g.ownNames(source), g.ChangedWith(map[string]float64{source.Path: 1})
		for i, test := range tests {
			if test.Family != source.Family && test != source {
				continue
			}
			score := 8*together[test.Path] + min(2, 0.5*float64(callsOf(test, own)))
			for _, sign := range []struct {
				holds  bool
				weight float64
			}{
				{test == source, 10},
				{subjects[i] == subject, 3},
				{slices.Contains(g.Imports(test), source), 2},
				{source.Family == syntax.Go && sameFolder(test, source), 2},
			} {
				if sign.holds {
					score += sign.weight
				}
			}
			if score == 0 && g.importsThrough(test, source) {
				score = 0.25
			}
			if score > 0 {
				scores[test] += score / float64(place+1)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b *corpus.File) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), strings.Compare(a.Path, b.Path))
	})
}

func (g *Graph) importsThrough(test, source *corpus.File) bool {
	return slices.ContainsFunc(g.Imports(test), func(file *corpus.File) bool { return slices.Contains(g.Imports(file), source) })
}

// ownNames returns the names that only this file defines.
func (g *Graph) ownNames(file *corpus.File) map[string]bool {
	names := map[string]bool{}
	for _, fact := range file.Facts {
		if fact.Kind <= syntax.Function && len(g.defined[fact.Name]) == 1 {
			names[fact.Name] = true
		}
	}
	return names
}

func callsOf(file *corpus.File, names map[string]bool) (count int) {
	for i := range file.Facts {
		if fact := &file.Facts[i]; fact.Kind == syntax.Call && names[fact.Name] {
			count++
		}
	}
	return count
}

// ChangedWith spreads the weight of each path over the other paths that its commits changed.
func (g *Graph) ChangedWith(weights map[string]float64) map[string]float64 {
	commits := map[string][]int{}
	for i, commit := range g.corpus.Commits {
		for _, path := range commit.Paths {
			if weights[path] > 0 {
				commits[path] = append(commits[path], i)
			}
		}
	}
	shares := map[string]float64{}
	for _, path := range slices.Sorted(maps.Keys(commits)) {
		for _, i := range commits[path] {
			others := g.corpus.Commits[i].Paths
			for _, other := range others {
				if other != path {
					shares[other] += weights[path] / float64(len(commits[path])+2) / math.Sqrt(float64(len(others)))
				}
			}
		}
	}
	return shares
}
