package rank

import (
	"math"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

// historySignals look for earlier commits that read like the report, and at what they changed.
func (e *Evidence) historySignals() {
	messages := make([]words.Bag, len(e.commits))
	for i, commit := range e.commits {
		messages[i] = commit.Text
	}
	scores := e.likeness(messages)

	similar := e.newClues()
	for _, i := range best(scores, 60) {
		commit := e.commits[i]
		for _, path := range commit.Paths {
			if file, ok := e.position[path]; ok {
				similar.note(e.Files[file], math.Pow(scores[i], 4)/float64(len(commit.Paths)), "changed by a similar commit: "+text.Line(commit.Subject, 72))
			}
		}
	}
	similar.add("similar_commits", apply(scaled(similar.total), math.Sqrt))

	// The mean favours a file whose few commits are all on the topic over one that changes all the time.
	mean, commits := e.zeros(), e.zeros()
	for i, commit := range e.commits {
		for _, path := range commit.Paths {
			if file, ok := e.position[path]; ok {
				mean[file] += scores[i] * scores[i] / float64(len(commit.Paths))
				commits[file] += 1 / float64(len(commit.Paths))
			}
		}
	}
	for file := range mean {
		mean[file] /= commits[file] + 3
	}
	e.add("commit_topic", apply(scaled(mean), math.Sqrt), "its commits share words with the report")
}
