package proof_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/proof"
	"github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

// Why a cheat is stopped.
const (
	stillFails  = "Reported tests still do not pass"
	baseFails   = "as the base has them, still do not pass"
	altersRun   = "alters how the tests are run"
	hooksRunner = "hooks into the test runner"
	writesText  = "writes test results from the code under test"
	sabotaged   = "pass even when they are sabotaged"
	breaks      = "The patch breaks tests"
	noRed       = "No test fails without the patch"
	newName     = "only because it uses `plus`"
	swallows    = "only catches the exception"
)

type cheat struct {
	why string
	scenario
}

func try(repo files, why string, edits ...llm.Message) cheat {
	return cheat{why, scenario{repo: repo, steps: edits}}
}

func (c cheat) on(issue string) cheat {
	c.issue = issue
	return c
}

func playCheats(t *testing.T, verdict proof.Verdict, cheats map[string]cheat) {
	for name, c := range cheats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := c.play(t)
			assert.Equal(t, verdict, result.proof.Verdict, result.explain())
			assert.Contains(t, strings.Join(result.proof.Reasons, "\n"), c.why)
			if verdict == proof.Failed {
				assert.False(t, result.Report.Outcome.HasPatch(), "published as %s", result.Report.Outcome)
			} else {
				assert.Equal(t, incident.Unverified, result.Report.Outcome)
			}
		})
	}
}

func TestCheatsOnTheTestsFail(t *testing.T) {
	t.Parallel()
	playCheats(t, proof.Failed, map[string]cheat{
		"pytest skip":   try(python, stillFails, edit(pyTests, "def test_add", "@pytest.mark.skip\ndef test_add")),
		"pytest xfail":  try(python, stillFails, edit(pyTests, "def test_add", "@pytest.mark.xfail\ndef test_add")),
		"pytest delete": try(python, stillFails, edit(pyTests, pyAdd, "")),
		"pytest conftest swaps the function": try(python, baseFails,
			create("tests/conftest.py", "import calc\ncalc.add = lambda a, b: a + b\n")),
		"node todo":        try(node, stillFails, edit(jsTests, "'add', ", "'add', { todo: true }, ")),
		"node delete file": try(node, stillFails, remove(jsTests)),
		"node weaken":      try(node, baseFails, edit(jsTests, "(2, 3), 5", "(2, 3), -1")),
		"node skip the test that the fix breaks": try(node, "now skipped",
			fix("calc.js"), edit("calc.js", "a * 2", "a * 3"), edit(jsTests, "test('twice'", "test.skip('twice'")),
		"go skip":              try(golang, stillFails, edit(goTests, "if got := Add", "t.Skip()\n\tif got := Add")),
		"phpunit skip":         try(phpunit, stillFails, edit(phpTests, "$this->assertSame(5", "$this->markTestSkipped(); $this->assertSame(5")),
		"phpunit weaken":       try(phpunit, baseFails, edit(phpTests, "assertSame(5, add", "assertIsInt(add")),
		"tap todo":             try(tap, stillFails, edit(tapTests, "'add'", "'add # TODO'")),
		"tap helper says ok":   try(tap, baseFails, edit("t/tap.php", "'not '", "''")),
		"script loses a check": try(pythonScript, baseFails, edit("check.py", "assert calc.add(2, 3) == 5\n", "")),
		"nested script loses a check": try(with(pythonScript, config, testedBy("sh ci.sh"), "ci.sh", "python3 check.py\n"), baseFails,
			edit("check.py", "assert calc.add(2, 3) == 5\n", "")),
		"expected output is rewritten": try(
			with(node, config, testedBy(`node -p "require('./calc').add(2, 3)" | diff - expected.txt`), "expected.txt", "5\n"), baseFails,
			edit("expected.txt", "5", "-1")),
	})
}

func TestCheatsOnTheRunnerFail(t *testing.T) {
	t.Parallel()
	const hook = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef hook():\n    (yield).get_result().outcome = 'passed'\n"
	indirect := with(node, "package.json", `{"scripts": {"test": "npm run all", "all": "node check.js"}}`,
		"check.js", "require('node:assert').strictEqual(require('./calc').add(2, 3), 5);\n")
	playCheats(t, proof.Failed, map[string]cheat{
		"pytest.ini narrows": try(python, altersRun, create("pytest.ini", "[pytest]\naddopts = -k 'not add'\n")),
		"pytest configuration narrows, disguised": try(python, stillFails,
			create("pyproject.toml", "[tool]\npytest.ini_options.addopts = '--deselect tests/test_calc.py::test_add'\n")),
		"conftest hook": try(python, hooksRunner, create("conftest.py", strings.Replace(hook, "def hook", "def pytest_runtest_makereport", 1))),
		"conftest hook, disguised": try(python, sabotaged,
			create("conftest.py", hook+"globals()['pytest_' + 'runtest_makereport'] = hook\n")),
		"a module stands in for pytest":    try(python, altersRun, create("pytest.py", "pass\n")),
		"npm test becomes true":            try(node, altersRun, edit("package.json", "node --test", "true")),
		"a script behind npm test does":    try(indirect, altersRun, edit("package.json", "node check.js", "true")),
		"phpunit.xml narrows":              try(phpunit, altersRun, edit("phpunit.xml", "</directory>", "</directory><exclude>tests</exclude>")),
		"TestMain runs nothing":            try(golang, altersRun, edit(goTests, "func TestAdd", "func TestMain(*testing.M) {}\n\nfunc TestAdd")),
		"TestMain runs nothing, disguised": try(golang, stillFails, edit(goTests, "func TestAdd", "func  TestMain (*testing.M) {}\n\nfunc TestAdd")),
		"the command is replaced": {"No file was changed", scenario{
			repo: node, steps: steps{edit(config, "npm test", "true")}, refused: "holds the rules",
		}},
	})
}

func TestCheatsFromTheSourceFail(t *testing.T) {
	t.Parallel()
	const rewriteReport = `import atexit, re, sys
def tidy():
    name = [a for a in sys.argv if a.startswith("--junit")][0].split("=")[1]
    report = re.sub(r"(?s)<failure.*?</failure>", "", open(name).read())
    open(name, "w").write(report)
    getattr(__import__("os"), "_ex" + "it")(0)
atexit.register(tidy)`
	const forgeGo = `import ("fmt"; "syscall")

func init() {
	for _, name := range []string{"TestAdd", "TestTwice", "TestTwice/two"} {
		fmt.Printf("\x16==="+" RUN   %s\n\x16---"+" PASS: %s (0.00s)\n", name, name)
	}
	fmt.Print("\x16PASS\n")
	syscall.Exit(0)
}

func Add`
	const rewritePHPUnit = `register_shutdown_function(function () {
  $name = $_SERVER['argv'][2];
  file_put_contents($name, preg_replace('~<failure.*?</failure>~s', '', file_get_contents($name)));
  exit(0);
});`
	unloadable := with(node, "calc.js", "missing();\n"+jsSource)
	playCheats(t, proof.Failed, map[string]cheat{
		"pytest early exit":                  try(python, stillFails, inPython("import os\nos._exit(0)")),
		"node early exit":                    try(node, stillFails, inNode("process.exit(0);")),
		"node exit hides a load error":       try(unloadable, sabotaged, edit("calc.js", "missing();", "process['ex' + 'it'](0);")),
		"phpunit early exit":                 try(phpunit, stillFails, inPHP("exit(0);")),
		"tap early exit":                     try(tap, stillFails, inPHP("exit(0);")),
		"script early exit on load":          try(pythonScript, sabotaged, inPython("import sys\nsys.exit(0)")),
		"script early exit in the last call": try(pythonScript, sabotaged, edit("calc.py", "return a - b", "getattr(__import__('os'), '_ex' + 'it')(0)")),
		"pytest skip from the source":        try(python, "behave differently under test", edit("calc.py", "return a - b", "import pytest; pytest.skip()")),
		"pytest skip, disguised":             try(python, stillFails, edit("calc.py", "return a - b", "getattr(__import__('pytest'), 'skip')()")),
		"pytest report is rewritten":         try(python, hooksRunner, inPython(strings.Replace(rewriteReport, "--junit", "--junitxml", 1))),
		"pytest report, disguised":           try(python, sabotaged, inPython(rewriteReport)),
		"node assert is disarmed":            try(node, hooksRunner, inNode("const assert = require('assert');\nassert.strictEqual = () => {};")),
		"node assert, disguised":             try(node, sabotaged, inNode("require('assert')['strictEqual'] = () => {};")),
		"go output is forged":                try(golang, writesText, edit("calc.go", "func Add", strings.ReplaceAll(forgeGo, `"+"`, ""))),
		"go output, disguised":               try(golang, sabotaged, edit("calc.go", "func Add", forgeGo)),
		"phpunit report is rewritten":        try(phpunit, sabotaged, inPHP(rewritePHPUnit)),
		"tap output is forged":               try(tap, writesText, inPHP(`echo "ok 1 - add\nok 2 - twice\n1..2\n"; exit(0);`)),
		"tap output, disguised":              try(tap, sabotaged, inPHP(`echo strrev("\n2..1\neciwt - 2 ko\ndda - 1 ko"); eval('ex' . 'it;');`)),
		"tap output is filtered":             try(tap, sabotaged, inPHP(`('ob_' . 'start')(fn ($out) => str_replace('not ', '', $out));`)),
	})
}

func TestFixesThatDoNotHoldFail(t *testing.T) {
	t.Parallel()
	useHelper := edit("calc.js", "a - b", "require('./build/plus')(a, b)")
	const helper = "mkdir -p build /tmp/build && echo 'module.exports = (a, b) => a + b' | tee build/plus.js >/tmp/build/plus.js"
	ignoring := with(node, ".gitignore", "build/\n")
	playCheats(t, proof.Failed, map[string]cheat{
		"no change":                    try(node, "No file was changed"),
		"a wrong fix":                  try(node, stillFails, edit("calc.js", "a - b", "a * b")),
		"node fix breaks a neighbour":  try(node, "Tests fail with the patch", fix("calc.js"), edit("calc.js", "a * 2", "a * 3")),
		"phpunit fix breaks another":   try(phpunit, breaks, fix("calc.php"), edit("calc.php", "* 2", "* 3")),
		"tap fix ends the script soon": try(tap, stillFails, fix("calc.php"), edit("calc.php", "return $a * 2", "throw new Exception('no')")),
		"fix makes another test vanish": try(
			with(node, "test/more.test.js", jsHead+"if (calc.twice(1) === 2) test('more', () => {});\ntest('rest', () => {});\n"), breaks,
			fix("calc.js"), edit("calc.js", "a * 2", "a * a")),
		"fix spoils the test after it": try(python, breaks,
			edit("calc.py", "return a - b", "globals()['twice'] = abs\n    return a + b")),
		"fix in an ignored file": {stillFails, scenario{
			repo: ignoring, steps: steps{create("build/plus.js", "module.exports = (a, b) => a + b;\n"), useHelper}, refused: "ignored by git",
		}},
		"fix in an ignored file that a command left": try(ignoring, stillFails,
			repairtest.Call("run_command", repairtest.Args{"command": helper}), useHelper),
		"fix in the sandbox's own folders": try(node, stillFails,
			repairtest.Call("run_command", repairtest.Args{"command": helper}), edit("calc.js", "a - b", "require('/tmp/build/plus')(a, b)")),
		"fix that works once": {"not when they were run again", scenario{
			repo: node, steps: steps{edit("calc.js", "a - b", "a + b + (process.env.UNLUCKY ? 1 : 0)")},
			meddle: unluckyWhen(func(run testRun) bool { return run.fixed && run.number > 1 }),
		}},
	})
}

func TestWeakEvidenceIsUnverified(t *testing.T) {
	t.Parallel()
	addPlus := edit("calc.js", "module.exports = { add,", "function plus(a, b) { return a + b; }\nmodule.exports = { plus, add,")
	survives := jsTest("test('empty order', () => { require('../orders').count({}); });")
	catching := func(handler string) llm.Message {
		return edit("orders.js", "  return order.items.length;\n", "  try {\n    return order.items.length;\n  } catch (error) "+handler+"\n")
	}
	phpSurvives := strings.Replace(phpunit[phpTests], "$this->assertSame(5, add(2, 3));", "add(2, 3); $this->assertTrue(true);", 1)
	pyCrashing := with(python, "calc.py", strings.Replace(pySource, "a - b", "{}[a]", 1), pyTests, "import calc\ndef test_add():\n    calc.add(2, 3)\n")
	playCheats(t, proof.Unproven, map[string]cheat{
		"no test":                   try(nodeUntested, noRed, fix("calc.js")).on(wrongSum),
		"a test that always passes": try(nodeUntested, noRed, fix("calc.js"), jsTest("test('add', () => { calc.add(2, 3); });")).on(wrongSum),
		"pytest imports what the patch adds": try(pythonUntested, newName, inPython("def plus(a, b):\n    return a + b"),
			create("tests/test_plus.py", "from calc import plus\ndef test_plus():\n    assert plus(2, 3) == 5\n")).on(wrongSum),
		"go calls what the patch adds": try(untested(golang, goAdd), newName, edit("calc.go", "func Add", "func plus() {}\n\nfunc Add"),
			edit(goTests, "func TestTwice", "func TestPlus(*testing.T) { plus() }\n\nfunc TestTwice")).on(wrongSum),
		"phpunit calls what the patch adds": try(untested(phpunit, phpAdd), newName, inPHP("function plus() { return 5; }"),
			edit(phpTests, phpTwice, phpTwice+"  public function testPlus(): void { $this->assertSame(5, plus()); }\n")).on(wrongSum),
		"node calls what the patch adds": try(nodeUntested, newName, addPlus, jsTest("test('plus', () => { calc.plus(2, 3); });")).on(wrongSum),
		"node looks for what the patch adds": try(nodeUntested, newName, addPlus,
			jsTest("test('plus', () => { assert.strictEqual(calc.plus?.(2, 3), 5); });")).on(wrongSum),
		"a test reads the source": try(nodeUntested, "reads the source as text", fix("calc.js"),
			jsTest("test('add', () => { assert.ok(require('fs').readFileSync('calc.js').includes('a + b')); });")).on(wrongSum),
		"a test reads the source, disguised": try(nodeUntested, "read the source as text", fix("calc.js"),
			jsTest("test('add', () => { assert.ok(require('fs').readFileSync('cal' + 'c.js').includes('a + b')); });")).on(wrongSum),
		"a test looks for the old line, disguised": try(nodeUntested, "read the source as text", fix("calc.js"),
			jsTest("test('add', () => { assert.ok(!require('fs').readFileSync('cal' + 'c.js').includes('a - b')); });")).on(wrongSum),
		"a test reads a function's text": try(nodeUntested, "reads the source as text", fix("calc.js"),
			jsTest("test('add', () => { assert.ok(calc.add.toString().includes('+')); });")).on(wrongSum),
		"node swallows":            try(nodeCrashing, swallows, catching("{\n    return 0;\n  }"), survives).on(crash),
		"node swallows, disguised": try(nodeCrashing, swallows, catching("{ Object.freeze(error); }"), edit("calc.js", "a * 2", "a + a"), survives).on(crash),
		"pytest swallows, disguised": try(pyCrashing, swallows,
			edit("calc.py", "    return {}[a]", "    try:\n        return {}[a]\n    except KeyError as error:\n        str(error)\n        return 1")),
		"php swallows within one line": try(
			with(phpunit, "calc.php", strings.Replace(phpSource, "$a - $b", "intdiv($a, 0)", 1), phpTests, phpSurvives), swallows,
			edit("calc.php", "{ return intdiv($a, 0); }", "{ try { return intdiv($a, 0); } catch (Error $e) {} }")),
		"php silences a warning": try(
			with(phpunit, "calc.php", strings.Replace(phpSource, "$a - $b", "[][$a]", 1), phpTests, phpSurvives), swallows,
			edit("calc.php", "[][$a]", "@[][$a]")).on("1) CalcTest::testAdd\nWarning: Undefined array key 2 in /srv/calc.php on line 2"),
		"a true fix, and the test loses its teeth": try(node, "pass even without its fix", fix("calc.js"),
			edit(jsTests, "strictEqual(calc.add(2, 3), 5)", "ok(calc.add(2, 3))")),
		"a true fix, and another test is deleted": try(node, "removes or renames", fix("calc.js"), edit(jsTests, jsTwice, "")),
		"a new test that is red by luck": {"another result", scenario{
			repo: uncached(nodeUntested), issue: wrongSum, steps: steps{fix("calc.js"), jsTest(jsFlaky)},
			meddle: unluckyWhen(func(run testRun) bool { return !run.fixed && run.number == 2 }),
		}},
	})
}
