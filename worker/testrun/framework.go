package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

// framework is a test runner whose results can be read test by test.
type framework struct {
	// headLength returns how many leading words of a command name this runner, or 0.
	headLength func(words []word) int
	// arguments makes the runner write its results to report, and run only keys if there are any.
	arguments func(args []word, report string, keys []string) string
	// keysIn returns what selects the tests in a file, or nothing if it is not one of its test files.
	keysIn func(name, content string) []string
	parse  func(report []byte) []Test
	// launch, if set, respells the words that name the runner.
	launch func(head []word) string
	// canary, if set, adds a failing test to a test file.
	canary func(args []word, content string) string
}

func (f *framework) head(words []word) string {
	if f.launch != nil {
		return f.launch(words)
	}
	return join(words)
}

var frameworks = []*framework{
	{
		headLength: func(words []word) int { return programAt(words, "pytest", "py.test") },
		arguments:  pytestArguments, keysIn: keysByName(`^(test_.*|.*_test)\.py$`, path.Base), parse: parsePytest,
	},
	{headLength: goHead, arguments: goArguments, keysIn: goKeys, parse: parseGo},
	unittest, nodeTest, jest, vitest, mocha, pest,
	{
		headLength: func(words []word) int { return programAt(words, "phpunit", "phpunit.phar") },
		arguments:  phpunitArguments, keysIn: phpKeys, parse: parsePHPUnit,
	},
}

var (
	nodeTest = &framework{headLength: nodeHead, arguments: nodeArguments, keysIn: nodeKeys, parse: parseNode}
	phpKeys  = keysByName(`Test\.php$`, func(name string) string { return strings.TrimSuffix(path.Base(name), ".php") + "::" })
	nodeKeys = keysByName(`^(.*[._-](test|spec)|test(-.*)?)\.[cm]?[jt]s$`, func(name string) string { return path.Join(sandbox.Workspace, name) })
)

func keysByName(pattern string, key func(name string) string) func(name, content string) []string {
	testFile := regexp.MustCompile(pattern)
	return func(name, _ string) []string {
		if testFile.MatchString(path.Base(name)) {
			return []string{key(name)}
		}
		return nil
	}
}

// pytestKeyword is what -k can express.
var pytestKeyword = regexp.MustCompile(`^[\pL\pN_:+./-]+$`)

func pytestArguments(args []word, report string, keys []string) string {
	line := join(args) + " --junitxml=" + report + " -o junit_family=xunit1 --continue-on-collection-errors --maxfail=0"
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { return !pytestKeyword.MatchString(key) }) {
		return line
	}
	filter := strings.Join(keys, " or ")
	// A later -k replaces an earlier one, and the command's own must still hold.
	if i := slices.IndexFunc(args, func(w word) bool { return w.value == "-k" }); i >= 0 && i+1 < len(args) && args[i+1].value != "" {
		filter = "(" + args[i+1].value + ") and (" + filter + ")"
	}
	return line + " -k " + text.ShellWord(filter)
}

func phpunitArguments(args []word, report string, keys []string) string {
	options := "--log-junit " + report + " "
	if len(keys) > 0 && !strings.Contains(join(args), "--filter") {
		options += "--filter " + text.ShellWord("/"+alternatives(keys)+"/") + " "
	}
	return options + join(neverStopping(without(args, "--log-junit")))
}

// neverStopping drops the options that end a run at its first failure, and so hide the other tests.
func neverStopping(args []word) []word {
	return slices.DeleteFunc(slices.Clone(args), func(w word) bool {
		return strings.HasPrefix(w.value, "--stop-on-") || strings.TrimLeft(w.value, "-") == "failfast"
	})
}

func goHead(words []word) int {
	if n := programAt(words, "go"); n > 0 && n < len(words) && words[n].value == "test" {
		return n + 1
	}
	return 0
}

func goArguments(args []word, report string, keys []string) string {
	options := "-json -count=1 "
	// It comes first so that a -run of the command's own replaces it.
	if len(keys) > 0 {
		options += "-run " + text.ShellWord("^("+alternatives(keys)+")$") + " "
	}
	return options + join(neverStopping(args)) + " >" + report
}

var goTestFunction = regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)\w*)\(`)

func goKeys(name, content string) (keys []string) {
	if strings.HasSuffix(name, "_test.go") {
		for _, match := range goTestFunction.FindAllStringSubmatch(content, -1) {
			keys = append(keys, match[1])
		}
	}
	return keys
}

func nodeHead(words []word) int {
	if slices.ContainsFunc(words, func(w word) bool { return w.value == "--test" }) {
		return programAt(words, "node", "nodejs", "tsx")
	}
	return 0
}

// nodeOptionsWithValues are followed by a word that is not a test file.
var nodeOptionsWithValues = []string{
	"--import", "--require", "-r", "--loader", "--experimental-loader", "--env-file", "--conditions", "-C",
	"--test-name-pattern", "--test-skip-pattern", "--test-concurrency", "--test-timeout",
}

func nodeArguments(args []word, report string, keys []string) string {
	args = without(without(args, "--test-reporter"), "--test-reporter-destination")
	files := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !path.IsAbs(key) })
	var kept []word
	for i, arg := range args {
		option := strings.HasPrefix(arg.value, "-") || (i > 0 && slices.Contains(nodeOptionsWithValues, args[i-1].value))
		if option || len(files) == 0 {
			kept = append(kept, arg)
		}
	}
	line := "--test-reporter=" + reportersPath + "/node.mjs --test-reporter-destination=" + report + " " + join(kept)
	for _, file := range files {
		line += " " + text.ShellWord(file)
	}
	return line
}

// without drops an option and its value.
func without(args []word, option string) (kept []word) {
	for i, arg := range args {
		if arg.value != option && !strings.HasPrefix(arg.value, option+"=") && (i == 0 || args[i-1].value != option) {
			kept = append(kept, arg)
		}
	}
	return kept
}

func alternatives(keys []string) string {
	quoted := make([]string, len(keys))
	for i, key := range keys {
		quoted[i] = strings.ReplaceAll(regexp.QuoteMeta(key), "/", `\/`)
	}
	return strings.Join(quoted, "|")
}
