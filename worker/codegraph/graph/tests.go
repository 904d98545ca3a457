package graph

import (
	"cmp"
	"maps"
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
		subject, own, together := Subject(source), g.ownNames(source), g.changedWith(source)
		for i, test := range tests {
			if test.Family != source.Family && test != source {
				continue
			}
			score := 3*together[test.Path] + min(2, 0.5*float64(callsOf(test, own)))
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

// changedWith returns, for other paths, the share of a file's commits that changed them too.
func (g *Graph) changedWith(file *corpus.File) map[string]float64 {
	shares, commits := map[string]float64{}, 1.0
	for _, commit := range g.corpus.Commits {
		if slices.Contains(commit.Paths, file.Path) {
			commits++
			for _, other := range commit.Paths {
				shares[other]++
			}
		}
	}
	for other := range shares {
		shares[other] /= commits
	}
	return shares
}
