package rank

import (
	"math"
	"path"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/graph"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

// testSignals find the tests that read like the report, which speak the user's language more than
// the code does, and credit the files that those tests are about.
func (e *Evidence) testSignals() {
	var tests []*corpus.File
	var bags []words.Bag
	for _, file := range e.graph.Files {
		if file.Role == corpus.Test {
			for _, passage := range file.Passages {
				tests, bags = append(tests, file), append(bags, passage.Text)
			}
		}
	}
	scores := bm25(e.whole, bags)
	for i, score := range bm25(e.title, bags) {
		scores[i] += score
	}
	bySubject := map[string][]*corpus.File{}
	for _, file := range e.Files {
		subject := graph.Subject(file)
		bySubject[subject] = append(bySubject[subject], file)
	}
	named, imported, weights := e.newClues(), e.newClues(), map[string]float64{}
	for place, i := range best(scores, 20) {
		test, weight := tests[i], 1/float64(place+2)
		weights[test.Path] += weight
		reason := "covered by " + test.Path + ", which reads like the report"
		files := bySubject[graph.Subject(test)]
		for _, file := range files {
			named.note(file, weight/float64(len(files)), reason)
		}
		files = e.graph.Imports(test)
		for _, file := range files {
			imported.note(file, weight/math.Sqrt(float64(len(files))), reason)
		}
	}
	e.add("test_name", apply(named.total, saturate), named.why)
	e.add("test_imports", apply(imported.total, saturate), imported.why)
	e.add("test_commits", apply(scaled(e.changedWith(weights)), math.Sqrt), say("changes along with tests that read like the report"))
}

// changedWith spreads each path's weight over the other files that its commits changed.
func (e *Evidence) changedWith(weights map[string]float64) []float64 {
	commits := map[string]float64{}
	for _, commit := range e.commits {
		for _, path := range commit.Paths {
			if weights[path] > 0 {
				commits[path]++
			}
		}
	}
	values := e.zeros()
	for _, commit := range e.commits {
		for _, path := range commit.Paths {
			if weights[path] == 0 {
				continue
			}
			for _, other := range commit.Paths {
				if other != path {
					e.credit(values, other, weights[path]/(commits[path]+2)/math.Sqrt(float64(len(commit.Paths))))
				}
			}
		}
	}
	return values
}

// neighbourSignals pass suspicion on from the files that lead so far: a fault often lies beside the
// code that the report is about. The lead goes by the plain mean of the signals, so needs no weights.
func (e *Evidence) neighbourSignals() {
	const sharpness = 20
	lead := e.zeros()
	for _, signal := range e.Signals {
		for file, value := range signal.Values {
			lead[file] += sharpness * value / float64(len(e.Signals))
		}
	}
	lead = Softmax(lead)
	imported, importing, called, beside, twin := e.newClues(), e.newClues(), e.newClues(), e.newClues(), e.newClues()
	weights := map[string]float64{}
	for _, i := range best(lead, 8) {
		leader := e.Files[i]
		weights[leader.Path] = lead[i]
		imports := e.graph.Imports(leader)
		for _, file := range imports {
			imported.note(file, lead[i]/math.Sqrt(float64(len(imports))), "imported by "+leader.Path)
		}
		var importers, siblings []*corpus.File
		folder, stem := path.Dir(leader.Path), graph.Stem(leader)
		for _, file := range e.Files {
			if slices.Contains(e.graph.Imports(file), leader) {
				importers = append(importers, file)
			}
			if file != leader && strings.HasPrefix(file.Path, strings.TrimPrefix(folder, ".")) && path.Dir(file.Path) == folder {
				siblings = append(siblings, file)
			}
			if file != leader && strings.Contains(file.Path, stem) && graph.Stem(file) == stem {
				twin.note(file, lead[i], "named like "+leader.Path)
			}
		}
		for _, file := range importers {
			importing.note(file, lead[i]/math.Sqrt(float64(len(importers))), "imports "+leader.Path)
		}
		for _, file := range siblings {
			beside.note(file, lead[i]/math.Sqrt(float64(len(siblings))), "lies beside "+leader.Path)
		}
		for place, symbol := range e.topSymbols(leader) {
			for _, step := range e.graph.Reach(symbol, 2) {
				if step.File != leader {
					called.note(step.File, lead[i]/float64((place+1)*len(step.Calls)), "called from "+quote(symbol.Name()))
				}
			}
		}
	}
	e.add("imported_by_leader", apply(imported.total, math.Sqrt), imported.why)
	e.add("imports_leader", apply(importing.total, math.Sqrt), importing.why)
	e.add("called_by_leader", apply(called.strongest, math.Sqrt), called.why)
	e.add("beside_leader", apply(beside.total, math.Sqrt), beside.why)
	e.add("named_like_leader", apply(twin.total, math.Sqrt), twin.why)
	e.add("changed_with_leader", apply(e.changedWith(weights), math.Sqrt), say("often changes along with the other suspects"))
}
