package failure

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

type exception struct {
	class, message string
	certainty      certainty
}

// certainty is how plainly a line is a program's report of an exception.
type certainty int

const (
	// quoted is inside a sentence or a summary, where the message may be cut short.
	quoted certainty = iota + 1
	// unproven is a bare "Error: ...", which any tool or person might write.
	unproven
	plain
)

const (
	className = `(?:\w+[.\\])*(?:[A-Z]\w*)?(?:Error|Exception)`
	anyClass  = `(?:[\w<>]+[.\\])*[A-Z]\w*`
)

var (
	// forms capture a class and a message. The first that matches a line decides.
	forms = []struct {
		pattern   *regexp.Regexp
		certainty certainty
	}{
		{regexp.MustCompile(`^(?:# )?(?:Next |\[cause\]: |\[)?(` + className + `)(?: \[\w+\])?: +(\S.*)`), plain},
		{regexp.MustCompile(`^E {3,}(` + anyClass + `): (.*)`), plain}, // pytest
		{regexp.MustCompile(`^E {3,}(` + className + `|StopIteration)()$`), plain},
		{regexp.MustCompile(`\bUncaught (?:\(in promise\) )?(` + anyClass + `): +(.*)`), plain},
		{regexp.MustCompile(`\[object\] \((` + anyClass + `)\(code: \w+\): (.*)`), plain}, // Monolog
		{regexp.MustCompile(`^(?:\[.*?\] )?(?:PHP )?(Fatal error|Parse error|Warning): +(.* in \S+ on line \d+)$`), unproven},
		{regexp.MustCompile(`(?:^|http: )(panic)(?: serving \S+)?: +(\S.*)`), plain},
		{regexp.MustCompile("(?:^|[\\s\"'(`*])(" + className + `|panic)(?: \[\w+\])?: +(\S.*)`), quoted},
	}
	pythonEnding = regexp.MustCompile(`^(` + anyClass + `|\w+(?:\.\w+)+)(?:: +(.*))?$`)
	goFatal      = regexp.MustCompile(`^fatal error: (concurrent map.*|all goroutines.*|stack overflow|sync: .*)`)
	bareAssert   = regexp.MustCompile(`^E {3,7}(assert .*)`)
	tapField     = regexp.MustCompile(`^(error|name): ['"\x60](.*)['"\x60]$`)

	// impostor is source code, a failed check of testify's, or a tool's word that a command failed.
	impostor = regexp.MustCompile(`^(?:except|class|catch|case|:?raises?)\b|^Error: *\t|^Error: {4,}|` +
		`(?i:Error: .*\b(?:exit (?:code|status)|command failed|was cancell?ed))`)
	// trailer is what runtimes add to a message.
	trailer = regexp.MustCompile(` (?:in|at) \S+\.php(?::\d+| on line \d+)\)?(?: Stack trace:.*)?$| \[recovered.*\]$`)
	number  = regexp.MustCompile(`0x[0-9a-f]+|\d+`)
)

func (p *parser) exceptionIn(indented, line string) exception {
	if p.python.endsWith(indented) {
		if match := pythonEnding.FindStringSubmatch(line); match != nil {
			return newException(match[1], match[2], plain)
		}
	}
	if match := goFatal.FindStringSubmatch(line); match != nil {
		return newException("panic", match[1], plain)
	}
	if match := bareAssert.FindStringSubmatch(line); match != nil && (!p.open || p.class != "AssertionError") {
		return newException("AssertionError", match[1], plain)
	}
	if match := tapField.FindStringSubmatch(line); match != nil && match[1] == "error" {
		p.tapError = match[2]
	} else if match != nil && strings.HasSuffix(match[2], "Error") {
		found := newException(match[2], p.tapError, plain)
		p.tapError = ""
		return found
	}
	if !containsAny(line, exceptionWords) && !strings.HasPrefix(line, "E   ") || impostor.MatchString(line) {
		return exception{}
	}
	for i, form := range forms {
		match := form.pattern.FindStringSubmatch(line)
		switch {
		case match == nil:
		case form.certainty == quoted && isGeneric(match[1]) && framesIn(line) == nil && !strings.Contains(line, "Call to "):
			return exception{}
		case form.certainty == quoted:
			return newException(match[1], insideQuotes(match), quoted)
		case i == 0 && isGeneric(match[1]):
			return newException(match[1], match[2], unproven)
		default:
			return newException(match[1], match[2], form.certainty)
		}
	}
	return exception{}
}

func newException(class, message string, certainty certainty) exception {
	return exception{class, text.Line(trailer.ReplaceAllString(message, ""), 300), certainty}
}

// insideQuotes ends a message where the quotation that holds it ends.
func insideQuotes(match []string) string {
	opening := match[0][:1]
	if end := strings.Index(match[2], opening); end > 0 && (opening == "`" || opening == "*") {
		return match[2][:end]
	}
	if end := strings.LastIndex(match[2], opening); end > 0 && (opening == `"` || opening == "'") {
		return match[2][:end]
	}
	return match[2]
}

func isGeneric(class string) bool {
	return class == "Error" || class == "Exception" || class == "Warning" || strings.HasSuffix(class, " error")
}

func separatesWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
