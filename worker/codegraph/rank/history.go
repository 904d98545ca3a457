package rank

import (
	"math"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

// historySignals look for earlier commits that read like the report, and at what they changed.
func (e *Evidence) historySignals() {
	subjects := make([]words.Bag, len(e.commits))
	touched := make([][]int, len(e.commits))
	for i, commit := range e.commits {
		subjects[i] = commit.Text
		for _, path := range commit.Paths {
			if file, ok := e.position[path]; ok {
				touched[i] = append(touched[i], file)
			}
		}
	}
	for _, field := range e.fields() {
		matches := field.query.Matches(subjects)
		byFile := make([]words.Match, len(e.Files))
		for i, files := range touched {
			for _, file := range files {
				byFile[file] = byFile[file].Join(matches[i])
			}
		}
		e.add(field.name+"_log", scaled(field.query.BM25(byFile)), say("its commits share words with the report"))

		scores, similar := scaled(field.query.BM25(matches)), e.newClues()
		for _, i := range best(scores, 50) {
			for _, file := range touched[i] {
				similar.note(e.Files[file], math.Pow(scores[i], 3)/float64(len(touched[i])), "changed by a similar commit: "+text.Line(e.commits[i].Subject, 72))
			}
		}
		e.add(field.name+"_commits", apply(scaled(similar.total), math.Sqrt), similar.why)
	}
}
