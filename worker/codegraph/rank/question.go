package rank

import (
	"regexp"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

const maxReportBytes = 64 << 10

// question is a report, made ready for matching.
type question struct {
	titleText, text string
	failure         failure.Failure
	title, whole    *words.Query
	// prose leaves out code blocks and pasted output.
	prose    *words.Query
	splitter *words.Splitter
}

var (
	// boilerplate is what an issue's form adds: comments, checklists, headings and lists of versions.
	boilerplate = regexp.MustCompile(`(?s:<!--.*?-->)|(?m)^\s*[-*] \[[ xX]\].*$|^(?:#{2,} .{0,50}|\*\*[^*\n]{0,80}\*\*:?)\s*$|^[\s*-]*[\w .-]{1,30}(?::|==| )\s*(?:v?\d+\.\d+\S*|None)\s*$`)
	codeBlock   = regexp.MustCompile("(?s:```.*?```)|(?m)^(?:\t|  |>>> |\\.\\.\\. ).*$")
	link        = regexp.MustCompile(`https?://[^\s)]+`)
)

func newQuestion(title, body string, failed failure.Failure) *question {
	body = boilerplate.ReplaceAllString(text.Clip(body, maxReportBytes), "")
	if title = text.Line(title, 300); title == "" {
		title = failed.Type + " " + failed.Message
	}
	q := &question{titleText: title, text: title + "\n" + body, failure: failed, splitter: words.NewSplitter()}
	q.title = words.NewQuery(q.splitter.Terms(nil, title))
	q.whole = words.NewQuery(q.splitter.Terms(nil, q.text))
	q.prose = words.NewQuery(q.splitter.Terms(nil, link.ReplaceAllString(codeBlock.ReplaceAllString(q.text, ""), "")))
	return q
}

// field is a part of the report, and the start of the names of its signals.
type field struct {
	name  string
	query *words.Query
}

func (q *question) fields() []field {
	return []field{{"title", q.title}, {"report", q.whole}, {"prose", q.prose}}
}

func quote(name string) string { return "`" + strings.TrimSpace(name) + "`" }
