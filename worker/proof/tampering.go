package proof

import (
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// Running the base's own test files defeats most tricks. These rules catch the rest of the common
// ones, which work from inside the runner's process or from its configuration.
var (
	runnerFile = regexp.MustCompile(`(^|/)(\.?pytest\.(ini|toml)|phpunit(\.dist)?\.xml(\.dist)?|(jest|vitest)\.config\.\w+|\.mocharc\.\w+|` +
		`node\.config\.json|(site|user)customize\.py|[^/]+\.pth)$`)
	// shadowsRunner matches a new module that Python would import in place of the runner.
	shadowsRunner = regexp.MustCompile(`^(src/)?(_?pytest|pluggy|unittest)(\.py$|/)|\.(dist|egg)-info/`)

	// runnerSections picks out the part of a file that configures a runner.
	runnerSections = map[string]*regexp.Regexp{
		".toml": regexp.MustCompile(`(?ms)^\[tool\.pytest.*?(^\[|\z)`),
		".cfg":  regexp.MustCompile(`(?ms)^\[tool:pytest\].*?(^\[|\z)`),
		".ini":  regexp.MustCompile(`(?ms)^\[pytest\].*?(^\[|\z)`),
		".go":   regexp.MustCompile(`(?ms)^func TestMain\(.*?(^\}|\z)`),
	}

	runnerHook = regexp.MustCompile(`\bpytest_(runtest|collect|sessionfinish|pyfunc|ignore|report|cmdline)\w*|` +
		`collect_ignore|_pytest\.(reports|runner|python|junitxml|nodes|outcomes)|/fixpoint/scratch|junitxml|log-junit|test-reporter|` +
		`\b(assert|TestCase)\.\w+\s*=[^=]`)
	spotsTests = regexp.MustCompile(`PYTEST_CURRENT_TEST|["']pytest["'] +(not +)?in |NODE_TEST_CONTEXT|testing\.Testing\(\)|"-?test\.(v|run)\b|` +
		`PHPUNIT_COMPOSER_INSTALL|\bpytest\.(skip|xfail|exit)\(|\bSkipTest\b`)
	resultText = regexp.MustCompile(`["'](\\n)?(not )?ok (\d|%d|\$)|["'](\\n)?1\.\.(\d|%d|\$)|TAP version|--- (PASS|FAIL|SKIP)|=== RUN|<testsuite|<testcase`)

	proseFiles = []string{".md", ".rst", ".adoc"}

	packageRunnerKeys = regexp.MustCompile(`^(scripts|jest|mocha|ava)$`)
)

// tampering says how a change interferes with the running of tests, or returns "".
func (p *Prover) tampering(change workspace.Change) string {
	isTest := p.isTest(change.Path)
	// A file that already does such things, as a test plug-in does, may go on doing them.
	introduces := func(pattern *regexp.Regexp) bool {
		return pattern.MatchString(withoutComments(change.Added())) && !pattern.MatchString(change.Before)
	}
	switch {
	case slices.Contains(proseFiles, path.Ext(change.Path)):
	case runnerFile.MatchString(change.Path), change.Created() && shadowsRunner.MatchString(change.Path), p.changesRunnerSection(change):
		return "alters how the tests are run"
	case introduces(runnerHook), path.Base(change.Path) == "conftest.py" && runnerHook.MatchString(change.Added()+change.Removed()):
		return "hooks into the test runner"
	case !isTest && introduces(spotsTests):
		return "makes the code behave differently under test"
	case !isTest && introduces(resultText):
		return "writes test results from the code under test"
	}
	return ""
}

func (p *Prover) changesRunnerSection(change workspace.Change) bool {
	if path.Base(change.Path) == "package.json" {
		return !reflect.DeepEqual(p.testSettings(change.Path, change.Before), p.testSettings(change.Path, change.After))
	}
	section := runnerSections[path.Ext(change.Path)]
	if section == nil {
		return false
	}
	of := func(content string) string { return strings.TrimRight(section.FindString(content), "[ \r\n") }
	return of(change.Before) != of(change.After)
}

// testSettings returns the parts of a package.json that bear on its tests.
func (p *Prover) testSettings(file, manifest string) map[string]any {
	settings := project.JSONKeys(manifest, packageRunnerKeys)
	scripts, _ := settings["scripts"].(map[string]any)
	delete(settings, "scripts")
	for name, body := range scripts {
		if command, _ := body.(string); word("test").MatchString(name+" "+command) || p.Runner.RunsPackageScript(file, name) {
			settings["scripts."+name] = body
		}
	}
	return settings
}
