package failure

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// A path in quotes or brackets may hold spaces, as those of Windows do.
	framePattern = regexp.MustCompile(`File "([^"<]+)", line (\d+)|` +
		`\b[A-Za-z]:([\\/][^:()"]+?\.(?:py|[cm]?[jt]sx?|go|php))(?::|\(| on line )(\d+)|` +
		`([\pL\w./\\@+~-]+\.(?:py|[cm]?[jt]sx?|go|php|vue|rb|java|kt|rs))(?::|\(| on line )(\d+)`)
	// ipythonFrame gives no line number.
	ipythonFrame = regexp.MustCompile(`^(\S+\.py) in [\w<>]+(?:\(|$)`)

	pythonFrame  = regexp.MustCompile(`^(\s*)File "|^\s*(?:File \S+\.py:\d+|\S+\.py(?::\d+:(?: in \S+)?\s*$| in ))`)
	pytestOrigin = regexp.MustCompile(`^\S+\.py:\d+: [A-Z]\w*$`)
)

func framesIn(line string) []Frame {
	if !containsAny(line, frameWords) {
		return nil
	}
	var frames []Frame
	for _, match := range framePattern.FindAllStringSubmatch(line, -1) {
		number, _ := strconv.Atoi(match[2] + match[4] + match[6])
		frames = append(frames, newFrame(match[1]+match[3]+match[5], number))
	}
	if match := ipythonFrame.FindStringSubmatch(line); match != nil {
		frames = append(frames, newFrame(match[1], 0))
	}
	return frames
}

func newFrame(path string, line int) Frame {
	path = strings.ReplaceAll(path, `\`, "/")
	if strings.HasPrefix(path, "///") { // file:///
		path = path[2:]
	}
	return Frame{Path: path, Line: line}
}

// traceback gathers Python's frames, which come before their exception and outermost first.
type traceback struct {
	frames []Frame
	// open says that the interpreter's own format is being read, whose frames are indented by indent.
	open   bool
	indent int
}

// add takes a frame if its line is one of a traceback, not of a warning or a sentence.
func (t *traceback) add(frame Frame, indented string) bool {
	match := pythonFrame.FindStringSubmatch(indented)
	if match == nil {
		return false
	}
	t.frames = append(t.frames[max(0, len(t.frames)-maxItems):], frame)
	t.open, t.indent = strings.HasSuffix(match[0], `"`), len(match[1])
	return true
}

// endsWith reports whether a line is the first after the frames, which names the exception.
func (t *traceback) endsWith(indented string) bool {
	line := strings.TrimLeft(indented, " \t")
	if !t.open || line == "" || len(indented)-len(line) >= max(t.indent, 1) {
		return false
	}
	t.open = false
	return true
}

// take returns the frames so far, innermost first.
func (t *traceback) take() []Frame {
	frames := t.frames
	slices.Reverse(frames)
	*t = traceback{}
	return appendNew(nil, frames...)
}
