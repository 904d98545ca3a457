package rank

import (
	"regexp"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

const maxReportBytes = 64 << 10

// openingBytes is about the paragraph in which people say what is wrong.
const openingBytes = 500

// question is a report, made ready for matching.
type question struct {
	titleText, text       string
	failure               failure.Failure
	title, opening, whole *words.Query
	splitter              *words.Splitter
}

// boilerplate is what an issue's form adds: comments, checklists, headings and lists of versions.
var boilerplate = regexp.MustCompile(`(?s:<!--.*?-->)|(?m)^\s*[-*] \[[ xX]\].*$|^(?:#{2,} .{0,50}|\*\*[^*\n]{0,80}\*\*:?)\s*$|` +
	`^[\s*-]*[\w .-]{1,30}(?::|==| )\s*(?:v?\d+\.\d+\S*|None)\s*$`)

func newQuestion(title, body string, failed failure.Failure) *question {
	body = boilerplate.ReplaceAllString(text.Clip(body, maxReportBytes), "")
	if title = text.Line(title, 300); title == "" {
		title = failed.Type + " " + failed.Message
	}
	q := &question{titleText: title, text: title + "\n" + body, failure: failed, splitter: words.NewSplitter()}
	q.title, q.opening, q.whole = q.query(title), q.query(q.text[:min(len(q.text), openingBytes)]), q.query(q.text)
	return q
}

func (q *question) query(text string) *words.Query {
	return words.NewQuery(q.splitter.Terms(nil, text))
}

func (q *question) phrases(text string, length int) *words.Query {
	return words.NewQuery(q.splitter.Phrases(nil, text, length))
}

// likeness scores texts from 0 to 2: half by the title, half by the whole report.
func (q *question) likeness(bags []words.Bag) []float64 {
	scores := scaled(q.whole.BM25(bags))
	for i, score := range scaled(q.title.BM25(bags)) {
		scores[i] += score
	}
	return scores
}

func quote(name string) string { return "`" + strings.TrimSpace(name) + "`" }
