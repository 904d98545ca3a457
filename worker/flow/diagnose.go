package flow

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// Category is a kind of failure.
type Category string

// The categories.
const (
	MissingTarget  Category = "missing_target"
	WrongWait      Category = "wrong_wait"
	OccludedTarget Category = "occluded_target"
	AmbiguousStep  Category = "ambiguous_step"
	PageNotReady   Category = "page_not_ready"
	EngineGap      Category = "engine_gap"
	Assertion      Category = "assertion"
	Timeout        Category = "timeout"
	Unknown        Category = "unknown"
)

// Failure is the diagnosis of a run that did not pass.
type Failure struct {
	Category Category `json:"category"`
	// Step is the index of the step that the message quotes, if it quotes one.
	Step    *int   `json:"step,omitempty"`
	Message string `json:"message"`
}

const (
	maxMessageLength = 300
	// A shorter text, such as "OK", turns up in any message.
	minQuoteLength = 3
)

var (
	unreachable = regexp.MustCompile(`(?i)connection[ _]refused|ECONNREFUSED|NAME_NOT_RESOLVED`)
	// symptoms are tried in order, because a covered element is often also reported as a timeout.
	symptoms = []struct {
		category Category
		pattern  *regexp.Regexp
	}{
		{OccludedTarget, regexp.MustCompile(`(?i)would receive|occlu[ds]|obscured|intercept|covered by`)},
		{EngineGap, regexp.MustCompile(`(?i)engine.gap|not supported|unsupported|not implemented|cannot be dispatched|(web|desktop)-only`)},
		{AmbiguousStep, regexp.MustCompile(`(?i)ambiguous|matche[sd] ([2-9]|\d\d+) |more than one|multiple (elements|matches)|strict mode|cannot (resolve|author) step`)},
		{PageNotReady, regexp.MustCompile(`(?i)not.ready|still (loading|moving)|page load|net::ERR_|(is|but) disabled|` + unreachable.String())},
		{MissingTarget, regexp.MustCompile(`(?i)not found|did not appear|never appeared|no (such )?element|missing.target|(could not|cannot|unable to) (find|locate)|not on the current screen`)},
		{WrongWait, regexp.MustCompile(`(?i)timed out|timeout|wrong.wait|waiting for`)},
	}
	// headlines find the line that states the failure, the surest first.
	headlines = []*regexp.Regexp{
		regexp.MustCompile(`(?m)^.*\[FAIL\].*`), regexp.MustCompile(`(?im)^\s*error\b.*`), regexp.MustCompile(`(?im)^.*(fail|error).*`), regexp.MustCompile(`.*$`),
	}
	chatter    = regexp.MustCompile(`(?im)^\s*(warning\b|\[(pass|skip|author)|(ok|pass|passed)\b).*`)
	pageText   = regexp.MustCompile(`(?s), page shows '.*`)
	waitStep   = regexp.MustCompile(`(?i)^(\{"(rules":")?)?wait`)
	stepNumber = regexp.MustCompile(`(?i)\b(?:step[ #\[]*|s0)(\d+)`)
	digits     = regexp.MustCompile(`\d+`)
)

// diagnose reads what the runner printed for this flow.
func (d *document) diagnose(output string) *Failure {
	output = strings.TrimSpace(chatter.ReplaceAllString(output, ""))
	line := ""
	for _, headline := range headlines {
		line = cmp.Or(line, headline.FindString(output))
	}
	failure := &Failure{Category: Unknown, Message: text.Line(line, maxMessageLength)}
	line, output = pageText.ReplaceAllString(line, ""), pageText.ReplaceAllString(output, "")

	index, quote := d.quotedStep(line)
	if quote != "" {
		failure.Step = &index
		// A step's own words, as in `page shows Not found`, are no symptom.
		line, output = strings.ReplaceAll(line, quote, ""), strings.ReplaceAll(output, quote, "")
	}
	failure.Category = cmp.Or(symptomOf(line), symptomOf(output), Unknown)
	if quote != "" && slices.Contains([]Category{Unknown, MissingTarget, WrongWait}, failure.Category) {
		if step := d.steps[index]; waitStep.MatchString(show(step)) {
			failure.Category = WrongWait
		} else if asserts(step) && !replaceable(step) {
			failure.Category = Assertion
		}
	}
	return failure
}

func symptomOf(output string) Category {
	for _, symptom := range symptoms {
		if symptom.pattern.MatchString(output) {
			return symptom.category
		}
	}
	return ""
}

// quotedStep finds the step with the longest text that a line repeats. A step number only settles
// ties: runners count from 0 or from 1, and some count each pass of a loop.
func (d *document) quotedStep(line string) (index int, quote string) {
	number, _ := numberIn(line)
	for i, step := range d.steps {
		walk("", step, func(_, words string) {
			words = strings.TrimSpace(words)
			better := len(words) > len(quote) || words == quote && i == number-1
			if better && len(words) >= minQuoteLength && strings.Contains(line, words) {
				index, quote = i, words
			}
		})
	}
	return index, quote
}

func numberIn(line string) (int, bool) {
	match := stepNumber.FindStringSubmatch(line)
	if match == nil {
		return 0, false
	}
	number, err := strconv.Atoi(match[1])
	return number, err == nil
}

// beyond reports whether the flow got further than it did at an earlier failure.
func (f *Failure) beyond(earlier *Failure) bool {
	now, numbered := numberIn(f.Message)
	before, wasNumbered := numberIn(earlier.Message)
	switch {
	case f.Category == Timeout:
		return false
	case f.Step != nil && earlier.Step != nil:
		return *f.Step > *earlier.Step
	case numbered && wasNumbered:
		return now > before
	}
	// With a runner that never says where it stopped, another failure is the only sign of progress.
	return f.Step == nil && earlier.Step == nil && !f.sameWords(earlier)
}

// repeats reports whether a failure is of the same kind as an earlier one, in the same place.
func (f *Failure) repeats(earlier *Failure) bool {
	if f.Step != nil && earlier.Step != nil {
		return f.Category == earlier.Category && *f.Step == *earlier.Step
	}
	return f.Category == earlier.Category && !f.beyond(earlier) && !earlier.beyond(f)
}

func (f *Failure) sameWords(other *Failure) bool {
	return digits.ReplaceAllString(f.Message, "") == digits.ReplaceAllString(other.Message, "")
}

func (f *Failure) String() string {
	if f.Step == nil {
		return fmt.Sprintf("%s: %s", f.Category, f.Message)
	}
	return fmt.Sprintf("%s at steps[%d]: %s", f.Category, *f.Step, f.Message)
}
