package testrun

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxTAPLine  = 4096
	maxTAPTests = 500_000
)

var (
	tapPlan   = regexp.MustCompile(`^1\.\.(\d+)\s*(#.*)?$`)
	tapResult = regexp.MustCompile(`^(\s*)(not )?ok\b(?: +(\d+))?(?: +-)? *(.*?)\s*(?i:# *(skip|todo).*|# time=.*)?$`)
)

// tapReader reads the Test Anything Protocol from a command's output as it streams.
type tapReader struct {
	line    []byte
	tests   []Test
	planned int
	hasPlan bool
	started bool
	topmost int
}

func (t *tapReader) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		t.line = append(t.line, part[:min(len(part), maxTAPLine-len(t.line))]...)
		if part[len(part)-1] == '\n' {
			t.read(bytes.TrimRight(t.line, "\r\n"))
			t.line = t.line[:0]
		}
	}
	return len(data), nil
}

func (t *tapReader) read(line []byte) {
	bare := bytes.TrimSpace(line)
	if bytes.HasPrefix(bare, []byte("ok")) || bytes.HasPrefix(bare, []byte("not ok")) {
		if match := tapResult.FindStringSubmatch(string(line)); match != nil && len(t.tests) < maxTAPTests {
			t.add(match)
			return
		}
	}
	switch last := len(t.tests) - 1; {
	case bytes.HasPrefix(line, []byte("1..")) && tapPlan.Match(line):
		count, _ := strconv.Atoi(string(tapPlan.FindSubmatch(line)[1]))
		t.planned, t.hasPlan = t.planned+count, true
	case bytes.HasPrefix(line, []byte("TAP version")):
		t.started = true
	case last >= 0 && t.tests[last].Status == Failed && len(t.tests[last].Message) < maxMessageBytes:
		t.tests[last].Message += strings.TrimPrefix(string(bare), "# ") + "\n"
	}
}

func (t *tapReader) add(match []string) {
	indent, failed, number, name, directive := match[1], match[2] != "", match[3], match[4], match[5]
	if name == "" {
		name = "test " + number
	}
	test := Test{ID: name, Name: name, Status: Passed}
	if directive != "" {
		test.Status = Skipped
	} else if failed {
		test.Status = Failed
	}
	if indent == "" {
		t.topmost++
	}
	t.tests = append(t.tests, test)
}

// results returns nothing unless the output declared itself to be TAP, by a plan or a version line.
func (t *tapReader) results() []Test {
	t.read(t.line)
	switch {
	case !t.hasPlan && !t.started:
		return nil
	case t.hasPlan && t.planned == t.topmost:
		return t.tests
	}
	return append(t.tests, Test{
		ID: "the TAP plan", Name: "the TAP plan", Status: Broken,
		Message: fmt.Sprintf("%d tests were planned and %d reported", t.planned, t.topmost),
	})
}
