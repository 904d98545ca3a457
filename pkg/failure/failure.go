// Package failure reads what went wrong out of logs, stack traces and the output of test runners.
package failure

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// Failure is what a text reports.
type Failure struct {
	// Type is the exception's class, or "panic". It is empty if the text shows no exception.
	Type    string `json:"type"`
	Message string `json:"message"`
	// Tests are the failing tests, as their runner printed them.
	Tests  []string `json:"tests,omitempty"`
	Frames []Frame  `json:"frames,omitempty"`
}

// Frame is a place that a trace passes through. Its path is as the trace gives it, with forward slashes.
type Frame struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

const (
	maxLineBytes = 2000
	maxItems     = 200
)

var (
	// margin is what CI logs and Markdown quotes put before a line.
	margin = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\dT[\d:.]+Z |> ?|##\[error\])*`)

	exception = regexp.MustCompile(`(?:^|[\s"'(])((?:\w+[.\\])*(?:[A-Z]\w*)?(?:Error|Exception)|panic)(?: \[\w+\])?: +(\S.*)`)

	failingTest = []*regexp.Regexp{
		regexp.MustCompile(`^(?:FAILED|ERROR) (\S+\.py::[^\s\[]+(?:\[.*?\])?)(?: - |$)`), // pytest's summary
		regexp.MustCompile(`^(\S+\.py::\S.*?) (?:FAILED|ERROR)\b`),                       // pytest -v
		regexp.MustCompile(`^--- FAIL: (\S+)`),                                           // go test
		regexp.MustCompile(`^not ok(?: \d+)?(?: -)? ([^#]*[^#\s])$`),                     // TAP
		regexp.MustCompile(`^✖ (.+?) \([\d.]+m?s\)$`),                                    // node:test
		regexp.MustCompile(`^\d+\) ([\w\\]+::\w+)`),                                      // PHPUnit
	}

	frame = regexp.MustCompile(`([\w./\\@+-]+\.(?:py|[cm]?[jt]sx?|go|php))(?:", line |:|\(| on line )(\d+)`)
)

// Parse reads a log or the text of an issue. Of several exceptions it takes the last, as in a chain
// of Python tracebacks that is the one that was not handled.
func Parse(log string) Failure {
	var found Failure
	for line := range strings.Lines(log) {
		line = ansi.Strip(line[:min(len(line), maxLineBytes)])
		line = strings.TrimSpace(line[len(margin.FindString(line)):])
		if match := findException(line); match != nil {
			found.Type, found.Message = match[1], text.Line(match[2], 300)
		}
		for _, pattern := range failingTest {
			if match := pattern.FindStringSubmatch(line); match != nil {
				found.Tests = appendNew(found.Tests, match[1])
			}
		}
		found.Frames = appendFrames(found.Frames, line)
	}
	return found
}

func findException(line string) []string {
	// The test comes first because the pattern is slow, and most lines of a log have neither word.
	if !strings.Contains(line, "Error") && !strings.Contains(line, "Exception") && !strings.Contains(line, "panic") {
		return nil
	}
	return exception.FindStringSubmatch(line)
}

func appendFrames(frames []Frame, line string) []Frame {
	if !slices.ContainsFunc([]string{".py", "js", "ts", ".go", ".php"}, func(ending string) bool { return strings.Contains(line, ending) }) {
		return frames
	}
	for _, match := range frame.FindAllStringSubmatch(line, -1) {
		number, _ := strconv.Atoi(match[2])
		frames = appendNew(frames, Frame{Path: strings.ReplaceAll(match[1], `\`, "/"), Line: number})
	}
	return frames
}

func appendNew[T comparable](list []T, item T) []T {
	if len(list) >= maxItems || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Raised reports whether the failure is an exception other than a test's own assertion.
func (f Failure) Raised() bool {
	return f.Type != "" && !strings.Contains(f.Type, "Assertion") && !strings.Contains(f.Type, "ExpectationFailed")
}

// ShownBy reports whether a test's output shows the same exception.
func (f Failure) ShownBy(output string) bool {
	class := f.Type[strings.LastIndexAny(f.Type, `.\`)+1:]
	if class == "Error" || class == "Exception" || class == "panic" {
		// These say too little by themselves. PHP adds the place to the message.
		message, _, _ := strings.Cut(f.Message, " in /")
		return strings.Contains(output, strings.TrimRight(message, `…"'`))
	}
	return strings.Contains(output, class)
}
