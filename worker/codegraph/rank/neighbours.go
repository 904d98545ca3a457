package rank

import (
	"math"
	"path"
	"slices"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/graph"
)

// testSignals find the tests that read like the report, which speak the user's language more than
// the code does, and credit the files that those tests are about.
func (e *Evidence) testSignals() {
	tests, passages := passagesOf(slices.DeleteFunc(slices.Clone(e.graph.Files), func(file *corpus.File) bool { return file.Role != corpus.Test }))
	bySubject := map[string][]*corpus.File{}
	for _, file := range e.Files {
		subject := graph.Subject(file)
		bySubject[subject] = append(bySubject[subject], file)
	}
	named, weights := e.newClues(), map[string]float64{}
	for place, i := range best(e.likeness(passages), 20) {
		test, weight := tests[i].File, 1/float64(place+2)
		if weights[test.Path] == 0 {
			e.Tests = append(e.Tests, test)
		}
		weights[test.Path] += weight
		files := bySubject[graph.Subject(test)]
		for _, file := range files {
			named.note(file, weight/float64(len(files)), "covered by "+test.Path+", which reads like the report")
		}
	}
	named.add("test_name", apply(named.total, saturate))
	e.add("test_commits", apply(scaled(e.changedWith(weights)), math.Sqrt), "changes along with tests that read like the report")
}

func (e *Evidence) changedWith(weights map[string]float64) []float64 {
	values, shares := e.zeros(), e.graph.ChangedWith(weights)
	for i, file := range e.Files {
		values[i] = shares[file.Path]
	}
	return values
}

// neighbourSignals pass suspicion on from the files that lead so far: a fault often lies beside the
// code that the report is about. The lead goes by the plain mean of the signals, so needs no weights.
func (e *Evidence) neighbourSignals() {
	const sharpness = 18
	lead := e.zeros()
	for _, signal := range e.Signals {
		for file, value := range signal.Values {
			lead[file] += sharpness * value / float64(len(e.Signals))
		}
	}
	lead = Softmax(lead)
	byFolder := map[string][]*corpus.File{}
	for _, file := range e.Files {
		byFolder[path.Dir(file.Path)] = append(byFolder[path.Dir(file.Path)], file)
	}
	imported, called, beside, weights := e.newClues(), e.newClues(), e.newClues(), map[string]float64{}
	for _, i := range best(lead, 8) {
		leader := e.Files[i]
		weights[leader.Path] = lead[i]
		spread := func(to clues, files []*corpus.File, reason string) {
			for _, file := range files {
				if file != leader {
					to.note(file, lead[i]/math.Sqrt(float64(len(files))), reason+leader.Path)
				}
			}
		}
		spread(imported, e.graph.Imports(leader), "imported by ")
		spread(beside, byFolder[path.Dir(leader.Path)], "lies beside ")
		for place, symbol := range e.topSymbols(leader) {
			for _, step := range e.graph.Reach(symbol, 2) {
				if step.File != leader {
					called.note(step.File, lead[i]/float64((place+1)*len(step.Calls)), "called from "+quote(symbol.Name()))
				}
			}
		}
	}
	imported.add("imported_by_leader", apply(imported.total, math.Sqrt))
	called.add("called_by_leader", apply(called.strongest, math.Sqrt))
	beside.add("beside_leader", apply(beside.total, math.Sqrt))
	e.add("changed_with_leader", apply(e.changedWith(weights), math.Sqrt), "often changes along with the other suspects")
}
