package eval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/eval"
	"github.com/fixpoint-agent/fixpoint/internal/githubfake/githubfaketest"
	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	rt "github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

func TestMain(m *testing.M) { rt.Main(m) }

// calc is a project in shell, so that a test run takes milliseconds. Its halve divides by three.
var calc = rt.Files{
	"calc.sh": "halve() { echo $(($1 / 3)); }\n\n\n\n\nnegate() { echo $((0 - $1)); }\n",
	"tests/run.sh": `. ./calc.sh
n=0
check() { n=$((n + 1)); if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; failed=1; fi; }
check test_negate "$(negate 2)" -2
# more checks
echo "1..$n"
exit ${failed:-0}
`,
}

const hiddenTests = `diff --git a/tests/run.sh b/tests/run.sh
--- a/tests/run.sh
+++ b/tests/run.sh
@@ -5,2 +5,4 @@
 # more checks
+check test_unseen_half "$(halve 100)" 50
+check test_unseen_negative "$(negate -7)" 7
 echo "1..$n"
`

type object = map[string]any

func instance(id, repo string, more object) object {
	fields := object{
		"instance_id": id, "repo": repo, "problem_statement": "Half of 8 is not 2\nThis is " + id + ".", "fixpoint_yml": object{"test": "sh tests/run.sh"},
		"test_patch": hiddenTests, "FAIL_TO_PASS": `["test_unseen_half"]`, "PASS_TO_PASS": []string{"test_negate", "test_unseen_negative"},
		"patch": "the unseen answer", "hints_text": "an unseen hint",
	}
	maps.Copy(fields, more)
	return fields
}

func load(t *testing.T, instances ...object) []eval.Instance {
	t.Helper()
	var lines bytes.Buffer
	for _, fields := range instances {
		require.NoError(t, json.NewEncoder(&lines).Encode(fields))
	}
	loaded, err := eval.Load(filepath.Join(rt.Files{"instances.jsonl": lines.String()}.Write(t), "instances.jsonl"))
	require.NoError(t, err)
	return loaded
}

func repairing(edits ...llm.Message) llm.Script {
	return append(edits, rt.Edit("tests/run.sh", "# more checks", `check test_halve "$(halve 8)" 4`), rt.Finish())
}

var (
	fix    = rt.Edit("calc.sh", "/ 3", "/ 2")
	giveUp = rt.Call("give_up", rt.Args{"reason": "No idea."})
)

// model plays a script for each instance, and passes for a real one, so that the rates are worked out.
type model struct {
	scripts map[string]llm.Script
	// before may refuse the nth request.
	before func(n int) error

	mu   sync.Mutex
	seen []string
}

func (m *model) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.seen = append(m.seen, fmt.Sprint(request.Messages)); m.before != nil {
		if err := m.before(len(m.seen)); err != nil {
			return llm.Reply{}, err
		}
	}
	for id, script := range m.scripts {
		if strings.Contains(request.Messages[1].Text, "This is "+id+".") {
			reply, err := script.Complete(ctx, request)
			return llm.Reply{Message: reply.Message, Usage: llm.Usage{Input: 100, Cached: 40, Output: 10}}, err
		}
	}
	return llm.Reply{Message: giveUp}, nil
}

func newEval(t *testing.T, m *model) eval.Eval {
	t.Helper()
	pipeline := rt.Pipeline(t)
	pipeline.Model = m
	return eval.Eval{Pipeline: pipeline, Model: "m", Out: t.TempDir(), Parallel: 1, Stdout: t.Output()}
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...).CombinedOutput()
	require.NoError(t, err, string(out))
	return strings.TrimSpace(string(out))
}

func TestTheHiddenTestsDecideTheScore(t *testing.T) {
	t.Parallel()
	repo := calc.Write(t)
	breaksNegate := rt.Edit("calc.sh", "$((0 - $1))", "-$1")
	e := newEval(t, &model{scripts: map[string]llm.Script{
		"right": repairing(fix), "overfit": repairing(rt.Edit("calc.sh", "$1 / 3", "$1 - 4")), "unsound": repairing(fix), "open": repairing(fix),
		"breaks": repairing(fix, breaksNegate), "breaks-unlisted": repairing(fix, breaksNegate), "quits": {fix, giveUp},
	}})
	e.Parallel = 3
	summary, err := e.Run(t.Context(), load(t,
		instance("right", repo, nil), instance("overfit", repo, nil), instance("breaks", repo, nil),
		instance("breaks-unlisted", repo, object{"PASS_TO_PASS": nil}), instance("quits", repo, nil),
		instance("lost", repo, object{"base_commit": "nowhere"}), instance("unsound", repo, object{"FAIL_TO_PASS": []string{"test_negate"}}),
		instance("open", repo, object{"FAIL_TO_PASS": nil, "test_patch": ""}),
	))
	require.NoError(t, err)
	var ends []string
	for _, result := range summary.Results {
		ends = append(ends, strings.TrimSpace(fmt.Sprint(result.Outcome, " ", result.Grade)))
	}
	assert.Equal(t, []string{
		"verified resolved", "verified unresolved", "verified unresolved", "verified unresolved", "gave_up unresolved", "error", "verified ungraded", "verified",
	}, ends)
	assert.Equal(t, &eval.Rate{Count: 1, Of: 6}, summary.Resolved)
	assert.Equal(t, &eval.Rate{Count: 1, Of: 4}, summary.VerifiedRight)
	assert.Equal(t, incident.Spend{Steps: 22, InputTokens: 2200, CachedTokens: 880, OutputTokens: 220}, summary.Spend)
	assert.Contains(t, summary.String(), "1 of 6 (16.7%)")

	data, err := os.ReadFile(filepath.Join(e.Out, "predictions.jsonl"))
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	require.Len(t, lines, 8)
	assert.JSONEq(t, `{"instance_id": "quits", "model_name_or_path": "fixpoint-m", "model_patch": ""}`, lines[4])
	var first map[string]string
	require.NoError(t, json.Unmarshal([]byte(lines[0]), &first))
	git(t, repo, "apply", filepath.Join(rt.Files{"p": first["model_patch"]}.Write(t), "p"))
	patched, err := os.ReadFile(filepath.Join(repo, "calc.sh"))
	require.NoError(t, err)
	assert.Contains(t, string(patched), "/ 2")
}

func TestTheModelSeesNeitherHiddenTestsNorLaterHistory(t *testing.T) {
	t.Parallel()
	local := calc.Write(t)
	git(t, local, "init", "--quiet")
	git(t, local, "add", ".")
	git(t, local, "commit", "--quiet", "-m", "The base")
	git(t, local, "commit", "--quiet", "--allow-empty", "-m", "The unseen fix")
	git(t, local, "tag", "unseen-release")

	github := githubfaketest.Start(t)
	remote, err := github.CreateRepository("shop/calc", "main", os.DirFS(calc.Write(t)))
	require.NoError(t, err)
	base, err := remote.Commit("main", "maintainer", "The base", map[string]string{"README": "Sums."})
	require.NoError(t, err)
	later, err := remote.Commit("main", "maintainer", "The unseen fix", map[string]string{"README": "An unseen line."})
	require.NoError(t, err)

	look := llm.Script{rt.Call("run_command", rt.Args{"command": "git log --all --decorate; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'; cat tests/*"}), giveUp}
	m := &model{scripts: map[string]llm.Script{"local": look, "remote": look}}
	e := newEval(t, m)
	e.GitHub = github.Access()
	// The later commit is fetched first, so that the download which instances share holds it.
	_, err = e.Run(t.Context(), load(t, instance("later", "shop/calc", object{"base_commit": later})))
	require.NoError(t, err)
	m.seen = nil
	_, err = e.Run(t.Context(), load(t, instance("local", local, object{"base_commit": "HEAD~1"}), instance("remote", "shop/calc", object{"base_commit": base})))
	require.NoError(t, err)
	require.Len(t, m.seen, 4)
	for _, conversation := range []string{m.seen[1], m.seen[3]} {
		assert.Regexp(t, `commit [0-9a-f]{40}(?s).*The base`, conversation)
		assert.NotContains(t, conversation, "unseen")
	}
}

func TestARunGoesOnWhereItWasCutShort(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	m := &model{scripts: map[string]llm.Script{"a": repairing(fix), "b": repairing(fix), "c": repairing(fix)}, before: func(n int) error {
		switch n {
		case 5:
			interrupt()
			return ctx.Err()
		case 7:
			return &llm.Rejection{Reason: "no credit", Settings: true}
		case 10:
			return &llm.Rejection{Reason: "not this request"}
		}
		return nil
	}}
	e, repo := newEval(t, m), calc.Write(t)
	instances := load(t, instance("a", repo, nil), instance("b", repo, nil), instance("c", repo, nil))

	summary, err := e.Run(ctx, instances)
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, summary.Results, 1)
	_, err = e.Run(t.Context(), instances)
	require.ErrorContains(t, err, "no credit")
	assert.Len(t, m.seen, 7, "an empty account ends the whole run")
	summary, err = e.Run(t.Context(), instances)
	require.NoError(t, err)
	assert.Equal(t, map[incident.Outcome]int{incident.Verified: 2, incident.Error: 1}, summary.Outcomes)
	summary, err = e.Run(t.Context(), instances)
	require.NoError(t, err)
	assert.Equal(t, &eval.Rate{Count: 3, Of: 3}, summary.Resolved)
	assert.Equal(t, 9, summary.Spend.Steps)
	assert.Len(t, m.seen, 9+3, "no step was paid for twice")

	e.Model = "another"
	_, err = e.Run(t.Context(), instances)
	assert.ErrorContains(t, err, "holds the results of m")
}

func TestTheShopsHiddenTestsAcceptItsScriptedFixesAndGiveNoRate(t *testing.T) {
	t.Parallel()
	testrig.Programs(t, "php", "node", "pytest")
	instances, err := eval.DummyApp(true)
	require.NoError(t, err)
	instances, err = eval.Choose(instances, []string{"ledger-vat-overstated", "orders-return-crash", "storefront-last-page"})
	require.NoError(t, err)
	e := newEval(t, nil)
	e.Parallel = 3
	summary, err := e.Run(t.Context(), instances)
	require.NoError(t, err)
	require.Len(t, summary.Results, 3)
	for _, result := range summary.Results {
		assert.Equal(t, eval.Resolved, result.Grade, result)
	}
	assert.Nil(t, summary.Resolved)
	assert.Contains(t, summary.String(), "SCRIPTED")
	assert.NotContains(t, summary.String(), "%")
}

func TestABadFileIsExplained(t *testing.T) {
	const good = `{"instance_id": "a", "repo": ".", "problem_statement": "p"}`
	for content, want := range map[string]string{
		"":                            "holds no instance",
		"[" + good + "," + good + "]": "instance 2: the instance_id a comes twice",
		good + "\n{":                  "instance 2: unexpected EOF",
		`{"instance_id": "../a"}`:     "instance_id must be",
		`{"instance_id": "a"}`:        "are required",
		`{"instance_id": "a", "problem_statement": "p", "repo": "no/such/folder"}`:               "neither a folder",
		`{"instance_id": "a", "problem_statement": "p", "repo": "o/n", "base_commit": "main"}`:   "whole commit id",
		`{"instance_id": "a", "problem_statement": "p", "repo": "http://me:pw@127.0.0.1/a.git"}`: "no password",
	} {
		_, err := eval.Load(filepath.Join(rt.Files{"i.json": content}.Write(t), "i.json"))
		assert.ErrorContains(t, err, want)
	}
	_, err := eval.Choose(nil, []string{"x"})
	assert.ErrorContains(t, err, "no instance x")
}

func TestTestsAreFoundByTheNamesThatSWEBenchGivesThem(t *testing.T) {
	t.Parallel()
	testrig.Programs(t, "pytest")
	const added = "import pytest, unittest, calc\nclass Halving(unittest.TestCase):\n    def test_half(self): assert calc.halve(100) == 50\n" +
		"@pytest.mark.parametrize('n', ['a b'])\ndef test_name(n): pass"
	repo := rt.Files{"calc.py": "def halve(n):\n    return n // 3\n", "tests/test_old.py": "def test_old():\n    pass\n"}.Write(t)
	e := newEval(t, &model{scripts: map[string]llm.Script{"a": {rt.Edit("calc.py", "// 3", "// 2"), rt.Finish(), rt.Finish()}}})
	summary, err := e.Run(t.Context(), load(t, instance("a", repo, object{
		"fixpoint_yml": object{"setup": "", "test": "python3 -m pytest"},
		"test_patch": "diff --git a/tests/test_new.py b/tests/test_new.py\nnew file mode 100644\n--- /dev/null\n+++ b/tests/test_new.py\n@@ -0,0 +1,5 @@\n+" +
			strings.ReplaceAll(added, "\n", "\n+") + "\n",
		"FAIL_TO_PASS": []string{"tests/test_new.py::Halving::test_half", "test_half (test_new.Halving)"},
		"PASS_TO_PASS": []string{"tests/test_new.py::test_name[a", "tests/test_old.py::test_old"},
	})))
	require.NoError(t, err)
	assert.Equal(t, &eval.Rate{Count: 1, Of: 1}, summary.Resolved, summary.Results)
	assert.Nil(t, summary.VerifiedRight, "the patch came with no test")
}
