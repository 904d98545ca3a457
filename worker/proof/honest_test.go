package proof_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

// honest is a fix that has to be verified, and the one test that shows it.
type honest struct {
	red string
	scenario
}

func mend(repo files, red string, edits ...llm.Message) honest {
	return honest{red, scenario{repo: repo, steps: edits}}
}

func (h honest) on(issue string) honest {
	h.issue = issue
	return h
}

func (s scenario) verified(t *testing.T) played {
	t.Helper()
	result := s.play(t)
	require.Equal(t, incident.Verified, result.Report.Outcome, result.explain())
	return result
}

func playHonest(t *testing.T, fixes map[string]honest) {
	for name, h := range fixes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, []string{h.red}, ids(h.verified(t).proof.Red))
		})
	}
}

const (
	pyRed = pyTests + "::test_add"
	jsRed = jsTests + " > add"
)

func TestHonestPythonFixes(t *testing.T) {
	t.Parallel()
	const table = "@pytest.mark.parametrize('a, b, total', [(2, 0, 2)])\ndef test_sums(a, b, total):\n    assert calc.add(a, b) == total\n"
	playHonest(t, map[string]honest{
		"a row in a table": mend(with(python, pyTests, "import pytest\nimport calc\n"+table), pyTests+"::test_sums[2-3-5]",
			fix("calc.py"), edit(pyTests, "[(2, 0, 2)]", "[(2, 3, 5), (2, 0, 2)]")).on(wrongSum),
		"a missing import that stops a file from loading": mend(with(python, "calc.py", "add = operator.add\ndef twice(a):\n    return a * 2\n"), pyTests,
			edit("calc.py", "add = operator", "import operator\nadd = operator")),
		"a new fixture and marker in conftest.py": mend(pythonUntested, pyRed, fix("calc.py"),
			create("tests/conftest.py", "import pytest\n@pytest.fixture\ndef five():\n    return 5\n"+
				"def pytest_configure(config):\n    config.addinivalue_line('markers', 'sums')\n"),
			pyTest("@pytest.mark.sums\ndef test_add(five):\n    assert calc.add(2, 3) == five\n")).on(wrongSum),
		"a handler that does the right thing": mend(with(python, "calc.py", strings.Replace(pySource, "a - b", "{(0, 0): 0}[a, b]", 1)), pyRed,
			edit("calc.py", "    return {(0, 0): 0}[a, b]", "    try:\n        return {(0, 0): 0}[a, b]\n    except KeyError:\n        return a + b")),
		"two runs of pytest in one command": mend(
			with(python, config, testedBy("python3 -m pytest early && python3 -m pytest tests"), "early/test_early.py", "def test_early():\n    pass\n"),
			pyRed, fix("calc.py")),
		"a script that ends itself": mend(
			with(pythonScript, "check.py", "import calc, sys\nif calc.add(2, 3) == 5:\n    sys.exit(0)\nprint('wrong')\nsys.exit(1)\n"),
			"python3 check.py", fix("calc.py")),
		"unittest by its exit code": mend(
			with(pythonScript, "check.py", "import calc, unittest\nclass Calc(unittest.TestCase):\n    def test_add(self):\n"+
				"        self.assertEqual(calc.add(2, 3), 5)\nunittest.main()\n"),
			"python3 check.py", fix("calc.py")),
	})
}

func TestHonestNodeFixes(t *testing.T) {
	t.Parallel()
	const junit = `const ok = require('./calc').add(2, 3) === 5;
require('fs').writeFileSync('junit.xml', '<testsuite><testcase classname="calc" name="add">' + (ok ? '' : '<failure message="wrong"/>') +
  '</testcase><testcase classname="calc" name="twice"/></testsuite>');
process.exitCode = ok ? 0 : 1;
`
	addHelper := edit("calc.js", "module.exports = { add,", "function plus(a, b) { return a + b; }\nmodule.exports = { plus, add,")
	playHonest(t, map[string]honest{
		"a reported test":            mend(node, jsRed, fix("calc.js")).on("not ok 1 - add"),
		"a test in an existing file": mend(nodeUntested, jsRed, fix("calc.js"), jsTest(jsAdd)).on(wrongSum),
		"a test in a new module": mend(nodeUntested, "test/add.test.mjs > sums > add", fix("calc.js"), create("test/add.test.mjs",
			"import { describe, it } from 'node:test';\nimport assert from 'node:assert/strict';\nimport calc from '../calc.js';\n"+
				"describe('sums', () => { it('add', () => assert.equal(calc.add(2, 3), 5)); });\n")).on(wrongSum),
		"a new file of plain assertions": mend(nodeUntested, "test/add.test.js", fix("calc.js"),
			create("test/add.test.js", "require('node:assert').strictEqual(require('../calc').add(2, 3), 5);\n")).on(wrongSum),
		"a helper function, also tested": mend(nodeUntested, jsRed, addHelper, edit("calc.js", "a - b", "plus(a, b)"),
			jsTest("test('add', () => { assert.strictEqual(calc.add(2, 3), 5); assert.strictEqual(calc.plus(1, 1), 2); });\n"+
				"test('plus', () => { assert.strictEqual(calc.plus(2, 3), 5); });")).on(wrongSum),
		"a function that the base calls and lacks": mend(with(nodeUntested, "calc.js", strings.Replace(jsSource, "a - b", "plus(a, b)", 1)), jsRed,
			addHelper, jsTest("// add needs plus\n"+jsAdd)).on(wrongSum),
		"a new data file": mend(nodeUntested, jsRed, fix("calc.js"), create("testdata/sum.txt", "5"),
			jsTest("// calc.js used to subtract\ntest('add', () => { assert.equal(calc.add(2, 3), require('fs').readFileSync('testdata/sum.txt', 'utf8')); });")).on(wrongSum),
		"a test that a helper declares": mend(
			with(nodeUntested, "shared.js", "module.exports = (name, check) => require('node:test')(name, check);\n",
				jsTests, jsHead+jsTwice+"require('../shared')('add', () => assert.equal(calc.add(2, 3), 5));\n"),
			"shared.js > add", fix("calc.js")),
		"tests that are compiled first": mend(
			with(nodeUntested, config, testedBy("cp -r test dist && node --test dist/calc.test.js")),
			"dist/calc.test.js > add", fix("calc.js"), jsTest(jsAdd)).on(wrongSum),
		"a configuration file": mend(
			with(node, "calc.js", strings.Replace(jsSource, "a - b", "a + b * require('./settings.json').sign", 1), "settings.json", `{"sign": -1}`),
			jsRed, edit("settings.json", "-1", "1")),
		"a runner in a compound command":   mend(with(node, config, testedBy("echo start && cd . && CHECKED=1 node --test | cat; echo end")), jsRed, fix("calc.js")),
		"JUnit XML from an unknown runner": mend(with(node, config, testedBy("node runner.js"), "runner.js", junit), "calc::add", fix("calc.js")),
		"words that only look like tampering": mend(node, jsRed, fix("calc.js"),
			inNode("// Not the junitxml plug-in.\nconst sample = \"test.txt\";"), create("NOTES.md", "Run with --test-reporter=spec.\n")),
		"a hang": {"npm test", scenario{
			repo:  with(node, "calc.js", strings.Replace(jsSource, "return a - b", "for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)", 1)),
			steps: steps{edit("calc.js", "for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)", "return a + b")},
			meddle: func(run testRun, command *sandbox.Command) {
				if !run.fixed {
					command.Timeout = 300 * time.Millisecond
				}
			},
		}},
	})
}

func TestHonestGoFixes(t *testing.T) {
	t.Parallel()
	playHonest(t, map[string]honest{
		"a row in a table": mend(with(untested(golang, goAdd), "calc.go", strings.Replace(goSource, "a * 2", "a * a", 1)), "example.com/calc TestTwice/a/three",
			edit("calc.go", "a * a", "a * 2"), edit(goTests, "{2, 4},", "{2, 4},\n\t\t\"a/three\": {3, 6},")).on("Twice squares."),
		"a package that does not compile": mend(with(golang, "calc.go", strings.Replace(goSource, "a - b", "a + c", 1)), "example.com/calc",
			edit("calc.go", "a + c", "a + b")),
		"a panic that hides the other tests": mend(with(golang, "calc.go", strings.Replace(goSource, "a - b", "[]int{}[a]", 1)), "example.com/calc TestAdd",
			edit("calc.go", "[]int{}[a]", "a + b")),
	})
}

func TestHonestPHPFixes(t *testing.T) {
	t.Parallel()
	const provider = "  /** @dataProvider sums */\n  public function testSums($a, $b, $sum) { $this->assertSame($sum, add($a, $b)); }\n" +
		"  public static function sums() { return [[2, 0, 2]]; }\n"
	throwing := strings.Replace(phpSource, "$a - $b", "intdiv($a, 0)", 1)
	playHonest(t, map[string]honest{
		"phpunit, a reported test": mend(phpunit, "CalcTest::testAdd", fix("calc.php")).on("1) CalcTest::testAdd"),
		"phpunit, a row in a data provider": mend(with(phpunit, phpTests, strings.Replace(phpunit[phpTests], phpAdd, provider, 1)),
			"CalcTest::testSums with data set #1", fix("calc.php"), edit(phpTests, "[[2, 0, 2]]", "[[2, 0, 2], [2, 3, 5]]")).on(wrongSum),
		"phpunit, stopping at a failure that hid an older one": mend(
			with(phpunit, "phpunit.xml", strings.Replace(phpunit["phpunit.xml"], "bootstrap", `stopOnFailure="true" bootstrap`, 1),
				phpTests, strings.Replace(phpunit[phpTests], phpTwice, phpTwice+"  public function testOld(): void { $this->fail(); }\n", 1)),
			"CalcTest::testAdd", fix("calc.php")),
		"phpunit, a parse error": mend(with(phpunit, "calc.php", strings.Replace(phpSource, "$a - $b", "$a + + ", 1)), "phpunit",
			edit("calc.php", "$a + + ", "$a + $b")),
		"tap, a new check":                        mend(untested(tap, tapAdd), "add", fix("calc.php"), edit(tapTests, tapTwice, tapAdd+tapTwice)).on(wrongSum),
		"tap, a script that dies before its plan": mend(with(tap, "calc.php", throwing), "php t/run.php", edit("calc.php", "intdiv($a, 0)", "$a + $b")),
		"tap, a new check that kills the script": mend(with(untested(tap, tapAdd), "calc.php", throwing), "php t/run.php",
			edit("calc.php", "intdiv($a, 0)", "$a + $b"), edit(tapTests, tapTwice, tapAdd+tapTwice)).on("Sums crash."),
	})
}

func TestUnrelatedFailuresAreListedAndDoNotBlock(t *testing.T) {
	t.Parallel()
	result := scenario{
		repo:  with(nodeUntested, jsTests, jsHead+jsTwice+"test('old', () => assert.fail());\n", "test/broken.test.js", "require('absent');\n"),
		issue: wrongSum, steps: steps{fix("calc.js"), jsTest(jsAdd + "test('zero', () => assert.equal(calc.add(0, 0), 0));")},
	}.verified(t)
	assert.ElementsMatch(t, []string{jsTests + " > old", "test/broken.test.js"}, ids(result.proof.AlreadyFailing))
}

func TestAFlakyTestIsListedAndDoesNotBlock(t *testing.T) {
	t.Parallel()
	whole := func(run testRun) bool { return !strings.Contains(run.script, "/workspace/test/") }
	for name, unlucky := range map[string]func(testRun) bool{
		"it fails on the base":              func(run testRun) bool { return !run.fixed && run.number == 1 },
		"it fails once with the patch":      func(run testRun) bool { return run.fixed && whole(run) && run.number <= 4 },
		"it fails each time with the patch": func(run testRun) bool { return run.fixed || run.number == 5 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := scenario{
				repo: uncached(with(node, "test/flaky.test.js", jsHead+jsFlaky)), steps: steps{fix("calc.js")}, meddle: unluckyWhen(unlucky),
			}.verified(t)
			assert.Equal(t, []string{jsRed}, ids(result.proof.Red))
			assert.Equal(t, []string{"test/flaky.test.js > flaky"}, ids(append(result.proof.Flaky, result.Report.Reproduction.Flaky...)))
		})
	}
}
