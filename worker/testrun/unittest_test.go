package testrun_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/worker/testrun"
)

func TestUnittest(t *testing.T) {
	t.Parallel()
	repo := files{
		"shop.py": "", "tests/__init__.py": "", "tests/test_unloaded.py": "import absent\n",
		// Django's own script also ends in a TextTestRunner.
		"manage.py": "import sys, unittest\nunittest.main(None, argv=[sys.argv[0], 'discover'] + sys.argv[2:])\n",
		"tests/test_a.py": `import unittest, shop
class A(unittest.TestCase):
    def test_fails(self):
        self.assertEqual(1, 2)
    def test_passes(self):
        unittest.TextTestRunner().run(A("test_fails"))
    def test_rows(self):
        for n in (1, 2):
            with self.subTest(n=n):
                self.assertEqual(n, 2)
    @unittest.skip("later")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
class B(unittest.TestCase):
    def setUp(self): raise OSError("no database")
    def test_errors(self): pass
`,
		"tests/test_class.py": "import unittest\nclass C(unittest.TestCase):\n    @classmethod\n    def setUpClass(cls): raise OSError\n    def test_c(self): pass\n",
	}
	onBoth(t, func(t *testing.T, tools toolchain) {
		const a, unloaded = "tests/test_a.py::A::", "tests/test_unloaded.py"
		b := tools.open(t, repo, "python3 -m unittest --failfast")
		all := b.run(b.All())
		assert.Equal(t, statuses{
			a + "test_fails": failed, a + "test_passes": passed, a + "test_rows": failed, a + "test_skipped": skipped, a + "test_expected": skipped,
			"tests/test_a.py::B::test_errors": errored, "tests/test_class.py": broken, unloaded: broken,
		}, statusesOf(all))
		assert.Equal(t, "AssertionError: 1 != 2", find(all, a+"test_rows").Gist())
		assert.Contains(t, find(all, unloaded).Message, "No module named 'absent'")
		assert.Equal(t, statuses{a + "test_passes": failed, unloaded: broken}, b.sabotaged(all, a+"test_passes"))

		file := testrun.Selection{}
		b.AddFile(file, "tests/test_class.py", repo["tests/test_class.py"])
		assert.Equal(t, statuses{"tests/test_class.py": broken, unloaded: broken}, statusesOf(b.run(file)))

		for _, command := range []string{"python3 -Wa manage.py test -v", "./manage.py test"} {
			assert.Equal(t, statuses{a + "test_passes": passed, unloaded: broken}, b.testedBy(command).only(all, a+"test_passes"), command)
		}
	})
}
