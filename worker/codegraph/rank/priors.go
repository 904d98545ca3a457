package rank

import (
	"regexp"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/syntax"
)

var aside = regexp.MustCompile(`(?i)(?:^|/)(?:_?examples?|docs?|samples?|demos?|tutorials?|bench(?:marks?)?|\.\w+)/`)

// priorSignals say where faults tend to be, whatever the report: in the product itself, in one of
// its main languages, and in logic rather than in tables or declarations.
func (e *Evidence) priorSignals() {
	lines := map[string]float64{}
	for _, file := range e.Files {
		lines[file.Family] += float64(file.Lines)
	}
	product, language, logic := e.zeros(), e.zeros(), e.zeros()
	for i, file := range e.Files {
		if !aside.MatchString(file.Path) {
			product[i] = 1
		}
		language[i] = lines[file.Family]
		for _, fact := range file.Facts {
			if fact.Kind == syntax.Call {
				logic[i] = min(1, logic[i]+3/float64(file.Lines+10))
			}
		}
		if file.State == corpus.TextOnly {
			logic[i] = 0.3 // not known, so about that of most code
		}
	}
	e.Signals = append(e.Signals,
		Signal{Name: "not_an_example", Values: product},
		Signal{Name: "main_language", Values: apply(scaled(language), func(share float64) float64 { return min(1, 4*share) })},
		Signal{Name: "logic", Values: logic})
}
