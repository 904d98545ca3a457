package proof_test

import (
	"maps"
	"strconv"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// In each fixture add subtracts, its test fails, and the test of twice passes.

const (
	config = ".fixpoint.yml"
	// wrongSum is an issue that names no test.
	wrongSum = "Sums come out wrong: 2 and 3 give -1."
)

func testedBy(command string) string {
	return "max_attempts: 1\nsetup: \"\"\nenv: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: \"1\"}\ntest: " + strconv.Quote(command) + "\n"
}

func fix(file string) llm.Message {
	if strings.HasSuffix(file, ".php") {
		return edit(file, "$a - $b", "$a + $b")
	}
	return edit(file, "a - b", "a + b")
}

// untested returns a fixture without the test that shows its fault.
func untested(repo files, redTests ...string) files {
	repo = maps.Clone(repo)
	for name := range repo {
		for _, test := range redTests {
			repo[name] = strings.Replace(repo[name], test, "", 1)
		}
	}
	return repo
}

const (
	pyTests  = "tests/test_calc.py"
	pyAdd    = "def test_add():\n    assert calc.add(2, 3) == 5\n"
	pyTwice  = "def test_twice():\n    assert calc.twice(2) == 4\n"
	pySource = "def add(a, b):\n    return a - b\n\n\ndef twice(a):\n    return a * 2\n"
)

var (
	python = files{
		config:    testedBy("python3 -m pytest"),
		"calc.py": pySource,
		pyTests:   "import pytest\nimport calc\n" + pyAdd + pyTwice,
	}
	pythonUntested = untested(python, pyAdd)
	pythonScript   = files{
		config:     testedBy("python3 check.py"),
		"calc.py":  pySource,
		"check.py": "import calc\nassert calc.twice(2) == 4\nassert calc.add(2, 3) == 5\n",
	}
)

func inPython(code string) llm.Message { return edit("calc.py", "def add", code+"\ndef add") }
func pyTest(code string) llm.Message   { return edit(pyTests, pyTwice, pyTwice+code) }

const (
	jsTests  = "test/calc.test.js"
	jsHead   = "const test = require('node:test');\nconst assert = require('node:assert');\nconst calc = require('../calc');\n"
	jsAdd    = "test('add', () => { assert.strictEqual(calc.add(2, 3), 5); });\n"
	jsTwice  = "test('twice', () => { assert.strictEqual(calc.twice(2), 4); });\n"
	jsFlaky  = "test('flaky', () => { assert.ok(!process.env.UNLUCKY); });\n"
	jsSource = "function add(a, b) {\n  return a - b;\n}\n\nfunction twice(a) {\n  return a * 2;\n}\n\nmodule.exports = { add, twice };\n"
	// jsCrash throws a TypeError for an order with no items.
	jsCrash = "exports.count = function (order) {\n  return order.items.length;\n};\n"
	crash   = "Empty orders crash.\n\nTypeError: Cannot read properties of undefined (reading 'length')\n    at count (/srv/orders.js:2:22)\n"
)

var (
	node = files{
		config:         testedBy("npm test"),
		"package.json": `{"scripts": {"test": "node --test"}}`,
		"calc.js":      jsSource,
		jsTests:        jsHead + jsAdd + jsTwice,
	}
	nodeUntested = untested(node, jsAdd)
	nodeCrashing = with(nodeUntested, "orders.js", jsCrash)
)

func inNode(code string) llm.Message { return edit("calc.js", "function add", code+"\nfunction add") }
func jsTest(code string) llm.Message { return edit(jsTests, jsTwice, jsTwice+code+"\n") }

const (
	goTests = "calc_test.go"
	goAdd   = "func TestAdd(t *testing.T) {\n\tif got := Add(2, 3); got != 5 {\n\t\tt.Fatalf(\"got %d\", got)\n\t}\n}\n"
	goTwice = `func TestTwice(t *testing.T) {
	for name, row := range map[string][2]int{
		"two": {2, 4},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Twice(row[0]); got != row[1] {
				t.Errorf("got %d", got)
			}
		})
	}
}
`
	goSource = "package calc\n\nfunc Add(a, b int) int { return a - b }\n\nfunc Twice(a int) int { return a * 2 }\n"
)

// All Go fixtures have this go.mod, and so share one warm build cache.
var golang = files{
	config:    "max_attempts: 1\n",
	"go.mod":  "module example.com/calc\n\ngo 1.21\n",
	"calc.go": goSource,
	goTests:   "package calc\n\nimport \"testing\"\n\n" + goAdd + goTwice,
}

const (
	phpTests  = "tests/CalcTest.php"
	phpAdd    = "  public function testAdd(): void { $this->assertSame(5, add(2, 3)); }\n"
	phpTwice  = "  public function testTwice(): void { $this->assertSame(4, twice(2)); }\n"
	phpSource = "<?php\nfunction add($a, $b) { return $a - $b; }\n\nfunction twice($a) { return $a * 2; }\n"
	tapTests  = "t/run.php"
	tapAdd    = "is(add(2, 3), 5, 'add');\n"
	tapTwice  = "is(twice(2), 4, 'twice');\n"
)

var (
	phpunit = files{
		config:        testedBy("phpunit"),
		"phpunit.xml": `<phpunit bootstrap="calc.php"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>`,
		"calc.php":    phpSource,
		phpTests:      "<?php\nclass CalcTest extends PHPUnit\\Framework\\TestCase {\n" + phpAdd + phpTwice + "}\n",
	}
	tap = files{
		config:     testedBy("php t/run.php"),
		"calc.php": phpSource,
		"t/tap.php": "<?php\nfunction is($got, $want, $name) { global $n; $n++; echo $got === $want ? '' : 'not ', \"ok $n - $name\\n\"; }\n" +
			"function done() { global $n; echo \"1..$n\\n\"; }\n",
		tapTests: "<?php\nrequire __DIR__ . '/tap.php';\nrequire 'calc.php';\n" + tapAdd + tapTwice + "done();\n",
	}
)

func inPHP(code string) llm.Message { return edit("calc.php", "function add", code+"\nfunction add") }
