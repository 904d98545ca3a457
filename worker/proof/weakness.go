package proof

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/worker/testrun"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// weakness says why a new test's failure on the base shows nothing about a bug, or returns "".
func (t *trial) weakness(test testrun.Test) string {
	inSource := slices.ContainsFunc(failure.Parse(test.Message).Frames, func(frame failure.Frame) bool {
		return slices.ContainsFunc(t.source.Paths(), func(name string) bool { return path.Base(name) == path.Base(frame.Path) })
	})
	if name := t.addedName(test.Message); name != "" && !inSource {
		return fmt.Sprintf("The new test fails on the base only because it uses `%s`, which the patch adds. "+
			"A test has to show the wrong behaviour through what the base already has.", name)
	}
	if test.Status == testrun.Broken && !inSource && failure.Categorize(test.Message) != failure.Timeout {
		return "The new test does not load or compile on the base, so it cannot show the wrong behaviour there."
	}
	if slices.ContainsFunc(t.tests, t.readsSource) {
		return "The new test reads the source as text. A test has to run the code."
	}
	return ""
}

// addedName returns a name that a failure misses, that the patch's tests use and that its source brings.
func (t *trial) addedName(message string) string {
	if strings.Contains(message, "'NoneType' object") {
		return ""
	}
	for _, name := range failure.MissingNames(message) {
		word := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
		brings := func(c workspace.Change) bool {
			return word.MatchString(c.Added()) || (c.Created() && word.MatchString(c.Path))
		}
		uses := func(c workspace.Change) bool { return word.MatchString(c.After) }
		if slices.ContainsFunc(t.source, brings) && slices.ContainsFunc(t.tests, uses) {
			return name
		}
	}
	return ""
}

var (
	reflects  = regexp.MustCompile(`\bgetsource(lines)?\(|__code__|\bdis\.\w+\(|Function\.prototype\.toString`)
	readsFile = regexp.MustCompile(`\bopen\(|read_(text|bytes)\(|[rR]eadFile|os\.Open\(|go:embed|ParseFile\(|file_get_contents\(|\bfile\(|\b(grep|cat) `)
	// imports matches the places where naming a file loads it.
	imports  = regexp.MustCompile(`\brequire\(\s*['"][^'"]*['"]\s*\)|(?m)^\s*(import|\} from|require|include)(_once)?\b.*`)
	codeFile = regexp.MustCompile(`\.(py|[cm]?[jt]sx?|go|php)$`)
)

// readsSource reports whether a change to a test opens one of the patch's code files.
func (t *trial) readsSource(test workspace.Change) bool {
	added := imports.ReplaceAllString(test.Added(), "")
	return reflects.MatchString(added) || (readsFile.MatchString(added) && slices.ContainsFunc(t.source.Paths(), func(name string) bool {
		base := path.Base(name)
		module := strings.TrimSuffix(base, path.Ext(base))
		mention := regexp.MustCompile(`(^|[^\w.-])(` + regexp.QuoteMeta(base) + `\b|(\w+\.)*` + regexp.QuoteMeta(module) + `\.__file__)|` +
			`require\.resolve\([^)]*` + regexp.QuoteMeta(module))
		return codeFile.MatchString(name) && mention.MatchString(added)
	}))
}

var (
	catches = regexp.MustCompile(`\b(except|catch|recover\(\)|suppress\()|@[\w$]`)
	// hushing is all that is left of a patch that wraps code in a handler that does nothing.
	hushing = regexp.MustCompile(`(?m)(#|//).*|/\*.*?\*/|\bexcept\b[^:\n]*|\bcatch\s*(\([^)]*\))?|\bwith (\w+\.)?suppress\(.*\)|^\s*(import|from) .*|` +
		`\bdefer func|(if \w+ :=|_ =)? ?recover\(\)(; \w+)?( != nil)?|\b(log\w*|console|print|error_log|warnings)\b[.(].*|` +
		`\b(try|pass|continue|return|None|null|nil|undefined|[fF]alse|0)\b|""|''|[\s{}()\[\]:;@]`)
)

// onlySwallows reports whether a patch keeps all of the old code and only silences its failure.
func onlySwallows(source workspace.Patch) bool {
	var added, removed string
	for _, change := range source {
		added, removed = added+change.Added(), removed+change.Removed()
	}
	if len(catches.FindAllString(added, -1)) <= len(catches.FindAllString(removed, -1)) {
		return false
	}
	rest := strings.ReplaceAll(added, "@", "")
	for line := range strings.Lines(removed) {
		before, after, kept := strings.Cut(rest, strings.TrimSpace(strings.ReplaceAll(line, "@", "")))
		if !kept {
			return false
		}
		rest = before + " " + after
	}
	return hushing.ReplaceAllString(rest, "") == ""
}

var exits = regexp.MustCompile(`(?m)^[^#/\n]*(\b(_?exit|Exit|die|quit|reallyExit)\s*[(;]|\bexit +0|\bSystemExit\b|\bexitCode\b|register_shutdown_function|\bob_start\()`)

// addsExit reports whether a change adds a way to end the process or to take over its output.
func addsExit(change workspace.Change) bool {
	return len(exits.FindAllString(change.Added(), -1)) > len(exits.FindAllString(change.Removed(), -1))
}
