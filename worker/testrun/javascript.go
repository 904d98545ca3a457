package testrun

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

var (
	jest = &framework{
		headLength: jestHead, arguments: jestArguments, keysIn: specKeys, parse: parseJest, canary: specCanary,
	}
	vitest = &framework{
		headLength: vitestHead, arguments: vitestArguments, keysIn: specKeys, parse: parseJest, canary: specCanary,
	}
	mocha = &framework{
		headLength: func(words []word) int { return packageProgramAt(words, "mocha", "_mocha", "ts-mocha") },
		arguments:  mochaArguments, keysIn: specKeys, parse: parseSpecs, canary: specCanary,
	}
)

// packageProgramAt is programAt for a program of a package, which may also be run as `node node_modules/...`.
func packageProgramAt(words []word, names ...string) int {
	if n := programAt(words, names...); n > 0 {
		return n
	}
	return 1 + slices.IndexFunc(words, func(w word) bool {
		program, _, _ := strings.Cut(path.Base(w.value), ".")
		return strings.Contains(w.value, "node_modules/") && slices.Contains(names, program) && strings.Contains(path.Dir(w.value)+"/", "bin/")
	})
}

var (
	scriptFile = regexp.MustCompile(`\.[cm]?[jt]sx?$`)
	// declaresSpecs tells a test file from a helper, whose tests are declared inside a function.
	declaresSpecs = regexp.MustCompile(`(?m)^(describe|suite|context|it|test)[.(]`)
)

func specKeys(name, content string) []string {
	if scriptFile.MatchString(name) && declaresSpecs.MatchString(content) {
		return []string{path.Join(sandbox.Workspace, name)}
	}
	return nil
}

func jestHead(words []word) int {
	if n := programAt(words, "react-scripts", "craco", "react-app-rewired"); n > 0 && n < len(words) && words[n].value == "test" {
		return n + 1
	}
	return packageProgramAt(words, "jest")
}

// valued are the options of Jest and Vitest that are followed by a word that does not choose files.
var valued = []string{"-c", "--config", "--env", "--environment", "--maxWorkers", "-w", "--project", "--root", "--mode", "--testTimeout"}

// choosesFiles reports whether arguments may hold a filter of their own. Further filters would add
// to it, and so run files that the command leaves out.
func choosesFiles(args []word) bool {
	for i, arg := range args {
		if strings.HasPrefix(arg.value, "--testPathPattern") || (!strings.HasPrefix(arg.value, "-") && (i == 0 || !slices.Contains(valued, args[i-1].value))) {
			return true
		}
	}
	return false
}

var stopsOrWaits = regexp.MustCompile(`^(-b|--(bail|watch|watchAll)(=.*)?)$`)

// uninterrupted drops the flags that end a run at its first failure, or never end it.
func uninterrupted(args []word) (kept []word) {
	for i, arg := range args {
		isCount := i > 0 && args[i-1].value == "--bail" && arg.value != "" && strings.Trim(arg.value, "0123456789") == ""
		if !stopsOrWaits.MatchString(arg.value) && !isCount {
			kept = append(kept, arg)
		}
	}
	return kept
}

// fileFilters returns the words that narrow a run to the given files, if it can be narrowed.
func fileFilters(args []word, files []string, pattern func(string) string) (filters string) {
	if len(files) == 0 || choosesFiles(args) {
		return ""
	}
	for _, file := range files {
		filters += text.ShellWord(pattern(file)) + " "
	}
	// In a workspace, the files may all be another package's.
	return filters + "--passWithNoTests "
}

func jestArguments(args []word, report string, keys []string) string {
	args = without(uninterrupted(args), "--outputFile")
	return fileFilters(args, keys, regexp.QuoteMeta) + join(args) + " --json --outputFile=" + report + " --bail=0"
}

func vitestHead(words []word) int {
	n := packageProgramAt(words, "vitest")
	if n > 0 && n < len(words) && slices.Contains([]string{"bench", "list", "init", "typecheck", "related"}, words[n].value) {
		return 0
	}
	return n
}

func vitestArguments(args []word, report string, keys []string) string {
	args = slices.DeleteFunc(without(without(uninterrupted(args), "--reporter"), "--outputFile"), func(w word) bool {
		return slices.Contains([]string{"run", "--run", "watch", "dev", "-w", "--ui"}, w.value) || strings.HasPrefix(w.value, "--outputFile.")
	})
	filters := fileFilters(args, keys, func(file string) string { return file })
	if filters != "" {
		// Vitest refuses an option that is given twice.
		args = slices.DeleteFunc(args, func(w word) bool { return w.value == "--passWithNoTests" })
	}
	// The JSON leaves out errors that belong to no test, so another reporter prints them.
	return "run " + filters + join(args) + " --reporter=dot --reporter=json --outputFile.json=" + report
}

func mochaArguments(args []word, report string, keys []string) string {
	args = uninterrupted(args)
	for _, option := range []string{"--reporter", "-R", "--reporter-option", "--reporter-options", "-O"} {
		args = without(args, option)
	}
	return join(args) + " --reporter " + reportersPath + "/mocha.cjs --reporter-options fixpoint=" + reporterSettings(report, keys)
}

// parseJest reads the JSON of Jest, which Vitest writes too.
func parseJest(report []byte) (tests []Test) {
	var run struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				Title, Status                   string
				AncestorTitles, FailureMessages []string
			}
		}
	}
	_ = json.Unmarshal(report, &run) // A report that was cut short holds no results.
	for _, file := range run.TestResults {
		explained := file.Status != "failed"
		for _, result := range file.AssertionResults {
			titles := slices.DeleteFunc(result.AncestorTitles, func(title string) bool { return title == "" })
			explained = explained || result.Status == "failed"
			tests = append(tests, specRecord{
				File: file.Name, Titles: append(titles, result.Title), Message: strings.Join(result.FailureMessages, "\n"),
				Passed: result.Status == "passed", Skipped: result.Status != "passed" && result.Status != "failed",
			}.test())
		}
		if !explained {
			message := strings.TrimSpace(strings.Replace(file.Message, "● Test suite failed to run", "", 1))
			tests = append(tests, specRecord{File: file.Name, Message: message}.test())
		}
	}
	// Files end in any order, and tests of one name are told apart by their position.
	slices.SortStableFunc(tests, func(a, b Test) int { return strings.Compare(a.Scope, b.Scope) })
	return tests
}

var filtersByTitle = regexp.MustCompile(`(^| )(-t|-g|-f|--grep|--fgrep|--testNamePattern)\b`)

// specCanary adds a test that fails, unless the file's assertions have lost their teeth. Where a
// name that it uses is missing, the file fails all the same.
func specCanary(args []word, content string) string {
	if filtersByTitle.MatchString(join(args)) || strings.Contains(content, ".only") {
		return content + "\n;throw new Error('" + Canary + "');\n"
	}
	return content + "\n;(typeof it === 'function' ? it : test)('" + Canary +
		"', () => { if (typeof assert === 'function') assert.strictEqual(1, 2); else expect(1).toBe(2); });\n"
}
