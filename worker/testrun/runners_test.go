package testrun_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/worker/testrun"
)

func TestPytest(t *testing.T) {
	t.Parallel()
	repo := files{
		"tests/test_a.py": `import pytest, unittest
@pytest.fixture
def database():
    raise OSError("no database")
def test_fails():
    assert 1 == 2
def test_passes():
    pass
def test_errors(database):
    pass
@pytest.mark.skip
def test_skipped():
    pass
@pytest.mark.xfail
def test_expected():
    assert False
@pytest.mark.parametrize("text", ["a b", "it's <x>::[y]"])
def test_rows(text):
    pass
class TestGroup(unittest.TestCase):
    def test_größe(self):
        self.assertEqual(1, 1)
`,
		"tests/test_broken.py":    "import absent\n",
		"tests/test_odd (old).py": "def test_odd():\n    pass\n",
	}
	onBoth(t, func(t *testing.T, tools toolchain) {
		const a, unloaded = "tests/test_a.py::", "tests/test_broken.py"
		b := tools.open(t, repo, "python3 -m pytest -x")
		all := b.run(b.All())
		assert.Equal(t, statuses{
			a + "test_fails": failed, a + "test_passes": passed, a + "test_errors": errored, a + "test_skipped": skipped, a + "test_expected": skipped,
			a + "test_rows[a b]": passed, a + "test_rows[it's <x>::[y]]": passed, a + "TestGroup::test_größe": passed,
			unloaded: broken, "tests/test_odd (old).py::test_odd": passed,
		}, statusesOf(all))
		assert.Contains(t, find(all, a+"test_fails").Gist(), "assert 1 == 2")
		assert.Equal(t, "ModuleNotFoundError: No module named 'absent'", find(all, unloaded).Gist())
		assert.Equal(t, statuses{a + "test_rows[a b]": passed, a + "test_rows[it's <x>::[y]]": passed, unloaded: broken}, b.only(all, a+"test_rows[a b]"))
		assert.Equal(t, statuses{a + "TestGroup::test_größe": failed, unloaded: broken}, b.sabotaged(all, a+"TestGroup::test_größe"))

		odd := testrun.Selection{}
		b.AddFile(odd, "tests/test_odd (old).py", "")
		assert.Equal(t, passed, statusesOf(b.run(odd))["tests/test_odd (old).py::test_odd"])

		b.testedBy("python3 -m pytest -k 'not passes' tests/test_a.py")
		assert.Empty(t, b.only(all, a+"test_passes"), "the command's own filter still holds")
	})
}

func TestNode(t *testing.T) {
	t.Parallel()
	const head = "const { test, describe, it } = require('node:test');\nconst assert = require('node:assert');\n"
	repo := files{
		"package.json": `{"scripts": {"pretest": "echo ready", "test": "node --test --test-reporter=spec"}}`,
		"test/a.test.js": head + `test('fails', () => { assert.strictEqual(1, 2); });
test('skipped', { skip: true }, () => {});
test('todo', { todo: true }, () => { throw new Error('later'); });
test('get', () => {});
test('get/"ü" > #1', () => {});
test('twin', () => {});
test('twin', () => {});
describe('group', () => { it('inner', () => {}); });
`,
		"test/b c.test.js":    head + "test('twin', () => {});\n",
		"test/broken.test.js": "require('absent');\n",
		"test/plain.test.js":  "require('node:assert').ok(true);\n",
	}
	onBoth(t, func(t *testing.T, tools toolchain) {
		const a, other = "test/a.test.js > ", "test/b c.test.js > twin"
		b := tools.open(t, repo, "npm test")
		all := b.run(b.All())
		assert.Equal(t, statuses{
			a + "fails": failed, a + "skipped": skipped, a + "todo": skipped, a + "get": passed, a + `get/"ü" > #1`: passed,
			a + "twin": passed, a + "twin (2)": passed, a + "group": passed, a + "group > inner": passed,
			other: passed, "test/broken.test.js": broken, "test/plain.test.js": passed,
		}, statusesOf(all))
		assert.Equal(t, testrun.Counts{Passed: 7, Failed: 2, Skipped: 2}, all.Counts())
		assert.Contains(t, find(all, a+"fails").Message, "1 !== 2")
		assert.Contains(t, find(all, "test/broken.test.js").Gist(), "Cannot find module 'absent'")
		assert.True(t, find(all, "test/plain.test.js").ExitCodeOnly)
		assert.Equal(t, statuses{other: passed}, b.only(all, other))
		assert.Equal(t, broken, b.sabotaged(all, other)["test/b c.test.js"])

		b.testedBy(`node --test test/broken.test.js && node --test "test/b c.test.js"`)
		assert.Equal(t, statuses{"test/broken.test.js": broken, other: passed}, b.only(all, other), "each call keeps its own files")
	})
}

func TestNodeTestsThatAHelperDeclaresCanBeRunAgain(t *testing.T) {
	t.Parallel()
	b := host(t).open(t, files{
		"shared.js":      "module.exports = (name) => require('node:test')(name, () => {});\n",
		"test/a.test.js": "require('../shared')('made');\n",
	}, "node --test")
	all := b.run(b.All())
	assert.Equal(t, testrun.Counts{Passed: 1}, all.Counts())
	assert.Equal(t, statusesOf(all), b.only(all, all.Tests[0].ID))
}

func TestPHPUnit(t *testing.T) {
	t.Parallel()
	repo := files{
		"tests/CartTest.php": `<?php
namespace Shop;
class CartTest extends \PHPUnit\Framework\TestCase {
  public function testFails() { $this->assertSame(1, 2); }
  public function testThrows() { throw new \LogicException('no'); }
  public function testPasses(): void
  {
    $this->assertTrue(true);
  }
  public function testSkipped() { $this->markTestSkipped(); }
  /** @dataProvider rows */
  public function testRows($n) { $this->assertSame(1, $n); }
  public static function rows() { return ['a/b (c)' => [1], [2]]; }
}
`,
		"unloadable/OtherTest.php": "<?php\nclass OtherTest extends Absent {}\n",
	}
	onBoth(t, func(t *testing.T, tools toolchain) {
		const cart = "Shop.CartTest::"
		const named, numbered = cart + `testRows with data set "a/b (c)"`, cart + "testRows with data set #0"
		b := tools.open(t, repo, "phpunit --stop-on-failure --log-junit own.xml tests")
		all := b.run(b.All())
		assert.Equal(t, statuses{
			cart + "testFails": failed, cart + "testThrows": failed, cart + "testPasses": passed, cart + "testSkipped": skipped, named: passed, numbered: failed,
		}, statusesOf(all))
		assert.Equal(t, "LogicException: no", find(all, cart+"testThrows").Gist())
		assert.Equal(t, "Failed asserting that 2 is identical to 1.", find(all, cart+"testFails").Gist())
		assert.True(t, find(all, cart+"testFails").NamedBy(`Shop\CartTest::testFails`))
		assert.True(t, find(all, numbered).NamedBy(`Shop\CartTest::testRows`), "a log names a data set's test without its row")
		assert.Equal(t, statuses{named: passed, numbered: failed}, b.only(all, named))
		assert.Equal(t, statuses{cart + "testPasses": failed}, b.sabotaged(all, cart+"testPasses"))

		unloaded := b.testedBy("phpunit unloadable").run(b.All())
		assert.Equal(t, statuses{"phpunit unloadable": broken}, statusesOf(unloaded))
		assert.Contains(t, unloaded.Tests[0].Message, `"Absent" not found`)
	})
}

func TestGo(t *testing.T) {
	t.Parallel()
	const head = "package p\n\nimport \"testing\"\n\n"
	b := host(t).open(t, files{
		"go.mod": "module example.com/m\n\ngo 1.21\n",
		"a/a_test.go": head + `func TestFails(t *testing.T) { t.Error("got 1") }
func TestSkipped(t *testing.T) { t.Skip() }
func TestRows(t *testing.T) { t.Run("a/b c", func(*testing.T) {}) }
func TestPanics(t *testing.T) { _ = []int{}[len(t.Name())] }
func TestHidden(t *testing.T) {}
`,
		"root_test.go": head + "func TestRoot(t *testing.T) { absent() }\n",
		"none/none.go": "package none\n",
	}, "go test -vet=off -failfast ./...")
	const a = "example.com/m/a "
	all := b.run(b.All())
	assert.Equal(t, statuses{
		a + "TestFails": failed, a + "TestSkipped": skipped, a + "TestRows": passed, a + "TestRows/a/b_c": passed, a + "TestPanics": failed,
		"example.com/m": broken,
	}, statusesOf(all))
	assert.Equal(t, testrun.Counts{Passed: 1, Failed: 3, Skipped: 1}, all.Counts())
	assert.Equal(t, "got 1", find(all, a+"TestFails").Gist())
	assert.Equal(t, "undefined: absent", find(all, "example.com/m").Gist())
	assert.Contains(t, find(all, a+"TestPanics").Gist(), "index out of range")
	assert.Equal(t, statuses{a + "TestRows": passed, a + "TestRows/a/b_c": passed, "example.com/m": broken}, b.only(all, a+"TestRows/a/b_c"))
	assert.Equal(t, statuses{a + "TestRows": failed, "example.com/m": broken}, b.sabotaged(all, a+"TestRows"))
}
