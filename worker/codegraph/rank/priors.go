package rank

import (
	"math"
	"regexp"
	"slices"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/syntax"
)

var (
	aside = regexp.MustCompile(`(?i)(?:^|/)(?:_?examples?|docs?|samples?|demos?|tutorials?|bench(?:marks?)?|\.\w+)/`)
	fix   = regexp.MustCompile(`(?i)fix|bug`)
)

// priorSignals say where faults tend to be, whatever the report.
func (e *Evidence) priorSignals() {
	churn, recent, fixes, tested := e.zeros(), e.zeros(), e.zeros(), e.zeros()
	for age, commit := range e.commits {
		isFix := fix.MatchString(commit.Subject)
		withTest := slices.ContainsFunc(commit.Paths, testLike.MatchString)
		for _, path := range commit.Paths {
			share := 1 / float64(len(commit.Paths))
			e.credit(churn, path, share)
			e.credit(recent, path, share*math.Exp(-float64(age)/300))
			if isFix {
				e.credit(fixes, path, share)
			}
			if withTest {
				e.credit(tested, path, share)
			}
		}
	}
	e.add("churn", scaled(apply(churn, math.Log1p)), nil)
	e.add("recent_churn", scaled(apply(recent, math.Log1p)), nil)
	e.add("fixes", scaled(apply(fixes, math.Log1p)), nil)
	e.add("tested_churn", scaled(apply(tested, math.Log1p)), nil)

	size, outside, language, importers, logic := e.zeros(), e.zeros(), e.zeros(), e.zeros(), e.zeros()
	lines := map[string]float64{}
	for _, file := range e.Files {
		lines[file.Family] += float64(file.Lines)
	}
	for i, file := range e.Files {
		size[i], language[i] = math.Log1p(float64(file.Lines))/8, lines[file.Family]
		if aside.MatchString(file.Path) {
			outside[i] = 1
		}
		for _, imported := range e.graph.Imports(file) {
			e.credit(importers, imported.Path, 1)
		}
		if slices.ContainsFunc(file.Facts, func(f syntax.Fact) bool { return f.Kind == syntax.Function }) {
			logic[i] = 1
		}
	}
	e.add("size", size, nil)
	e.add("example", outside, nil)
	e.add("main_language", apply(scaled(language), func(share float64) float64 { return min(1, 4*share) }), nil)
	e.add("importers", scaled(apply(importers, math.Log1p)), nil)
	e.add("has_functions", logic, nil)
}

var testLike = regexp.MustCompile(`test|Test|spec`)
