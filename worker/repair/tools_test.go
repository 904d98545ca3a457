package repair_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
	rt "github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

func TestACommandChangesThePatchOnlyThroughKeep(t *testing.T) {
	t.Parallel()
	result := run(t, calc, repair.Task{}, incident.Verified,
		shell("sed -i 's|/ 3|/ 2|' calc.sh; echo x > coverage.out; echo y > package-lock.json"),
		shell("sed -i 's/$1 - $2/$1 + $2/' calc.sh; echo z >> tests/run.sh", "calc.sh"),
		shell("git diff --name-only; git log --oneline | wc -l"),
		rt.Finish())
	assert.Contains(t, result.Answers()[0], "undone: calc.sh")
	assert.Contains(t, result.Answers()[1], "undone: tests/run.sh")
	assert.Equal(t, "Exit code 0.\ncalc.sh\n1\n", result.Answers()[2])
	assert.Equal(t, []string{"calc.sh"}, result.Patch.Paths())
	assert.NotContains(t, result.Diff, "/ 2")
}

func TestTheGateHoldsForEditsAndCommandsAlike(t *testing.T) {
	t.Parallel()
	files := with(calc, rt.Files{".github/workflows/ci.yml": "on: push\n", ".gitignore": "*.local\n"})
	result := run(t, files, repair.Task{}, incident.Blocked,
		rt.Edit(".github/workflows/ci.yml", "push", "fork"),
		shell("echo 'test: true' > .fixpoint.yml", ".fixpoint.yml"),
		rt.Edit("fix.local", "", "x"),
		shell("cat .fixpoint.yml .github/workflows/ci.yml; ls fix.local"),
		giveUp())
	assert.Contains(t, result.Answers()[0], "Error: .github/workflows/ci.yml may not be changed")
	assert.Contains(t, result.Answers()[1], "Error: .fixpoint.yml may not be changed")
	assert.Contains(t, result.Answers()[2], "ignored by git")
	assert.Regexp(t, "test: sh tests/run.sh\non: push\nls: .*No such file", result.Answers()[3])
	assert.Empty(t, result.Diff)
}

func TestPathsOutOfTheTreeCannotBeRead(t *testing.T) {
	t.Parallel()
	read := func(path string) rt.Args { return rt.Args{"path": path} }
	result := run(t, calc, halveBug, incident.GaveUp, shell("ln -s /etc/passwd link"),
		rt.Call("read_file", read("link")), rt.Call("read_file", read("../x")), rt.Call("read_file", read("/etc/passwd")),
		rt.Call("read_file", read(".git/config")), rt.Call("list_files", read("..")), giveUp())
	for _, answer := range result.Answers()[1:6] {
		assert.Regexp(t, "^Error: .*(outside the repository|escapes|inside .git)", answer)
	}
}

func TestAnEditIsAnsweredWithItsLinesAndMayNotBreakTheSyntax(t *testing.T) {
	t.Parallel()
	files := with(calc, rt.Files{"a.py": "one = 1\ntwo = 2\nthree = 3\nfour = 4\nfive = 5\nsix = 6\nseven = 7\n"})
	result := run(t, files, halveBug, incident.GaveUp,
		rt.Edit("a.py", "one = 1", "zero = 0\none = 1"), rt.Edit("a.py", "six = 6", "six = 60"), rt.Edit("a.py", "four = 4", "four = = 4"), giveUp())
	assert.Equal(t, "Applied. Your patch now changes a.py (+2 -1).\na.py\n5: four = 4\n6: five = 5\n7: six = 60\n8: seven = 7\n", result.Answers()[1])
	assert.Contains(t, result.Answers()[2], "syntax error at line 5: four = = 4")
}

func TestRelatedTestsRunFirstAndOldFailuresAreToldApart(t *testing.T) {
	t.Parallel()
	testrig.Programs(t, "node")
	test := func(name, body string) string {
		return fmt.Sprintf("const assert = require('node:assert');\nrequire('node:test')('%s', () => { %s });\n", name, body)
	}
	files := rt.Files{
		".fixpoint.yml":      "test: node --test\n",
		"price.js":           "exports.price = () => 1;\n",
		"test/price.test.js": test("price", "assert.equal(require('../price').price(), 1);"),
		"test/old.test.js":   test("old", "assert.ok(false);"),
	}
	all := rt.Call("run_tests", nil)
	result := run(t, files, repair.Task{Title: "price() is wrong"}, incident.GaveUp,
		all, rt.Edit("price.js", "1", "2"), all, rt.Call("run_tests", rt.Args{"target": "test/old.test.js"}),
		rt.Call("run_tests", rt.Args{"target": "nowhere"}), rt.Call("find_symbol", rt.Args{"name": "price"}), giveUp())
	answers := result.Answers()
	assert.Regexp(t, "^All tests: 1 passed, 1 failed.\nThese failed before any edit of yours", answers[0])
	assert.Regexp(t, "^Related tests only, as some fail: 0 passed, 1 failed.\nFAILED test/price.test.js > price", answers[2])
	assert.Regexp(t, "^test/old.test.js: 0 passed, 1 failed", answers[3])
	assert.Contains(t, answers[4], `Error: "nowhere" is no test`)
	assert.Contains(t, answers[5], "price.js")
}

func TestTheConversationOpensWithASavedPackAndTheRepositorysGuide(t *testing.T) {
	t.Parallel()
	pack, err := codegraph.LoadPack(`{"suspected_files": [{"path": "calc.sh", "score": 1, "why": "a maintainer said so"}], "safe_patch_scope": ["other.sh"]}`)
	assert.NoError(t, err)
	result := run(t, with(calc, rt.Files{"AGENTS.md": "Prefer POSIX."}), repair.Task{Context: &pack}, incident.Verified, fixAdd, rt.Finish())
	assert.Contains(t, result.Agent.Messages[1].Text, "a maintainer said so")
	assert.Contains(t, result.Agent.Messages[1].Text, "Prefer POSIX.")
	assert.Contains(t, string(result.JSON), `"source": "static"`)
	assert.Contains(t, result.Report.Risk.Reasons, "outside the expected scope: calc.sh")
}

func TestASecretInATestsNameOrOutputIsNeverStored(t *testing.T) {
	t.Parallel()
	secret := "ghp_" + fmt.Sprintf("%x", sha256.Sum256([]byte("planted")))[:36]
	files := with(calc, rt.Files{"tests/run.sh": strings.NewReplacer("test_add", "test_add["+secret+"]", "# expected", "# "+secret).Replace(calc["tests/run.sh"])})
	result := run(t, files, repair.Task{Test: "T=" + secret + " sh tests/run.sh"}, incident.Verified, rt.Call("read_file", rt.Args{"path": "tests/run.sh"}), fixAdd, rt.Finish())
	stored := fmt.Sprintf("%s %s %s %v", result.JSON, result.Markdown, result.Journal.Checkpoints, result.Journal.Events)
	assert.Contains(t, stored, "test_add[[REDACTED]]")
	assert.NotContains(t, stored, secret)
}
