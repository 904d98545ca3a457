package repair_test

import (
	"context"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
	rt "github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

func TestMain(m *testing.M) { rt.Main(m) }

// calc is a project in shell, so that a test run takes milliseconds. Its add subtracts.
var calc = rt.Files{
	".fixpoint.yml": "test: sh tests/run.sh\n",
	"calc.sh":       "add() { echo $(($1 - $2)); }\n\n\n\n\nnegate() { echo $((0 - $1)); }\n\n\n\n\nhalve() { echo $(($1 / 3)); }\n",
	"tests/run.sh": `. ./calc.sh
n=0
check() {
  n=$((n + 1))
  if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; echo "# expected $3, got $2"; failed=1; fi
}
check test_add "$(add 2 3)" 5
check test_negate "$(negate 2)" -2
# more checks
echo "1..$n"
exit ${failed:-0}
`,
}

var (
	fixAdd    = rt.Edit("calc.sh", "$1 - $2", "$1 + $2")
	fixHalve  = rt.Edit("calc.sh", "/ 3", "/ 2")
	testHalve = rt.Edit("tests/run.sh", "# more checks", `check test_halve "$(halve 8)" 4`)
	halveBug  = repair.Task{Title: "Half of 8 is not 2"}
)

func with(base, more rt.Files) rt.Files {
	files := maps.Clone(base)
	maps.Copy(files, more)
	return files
}

func withConfig(lines string) rt.Files {
	return with(calc, rt.Files{".fixpoint.yml": calc[".fixpoint.yml"] + lines})
}

func run(t *testing.T, files rt.Files, task repair.Task, want incident.Outcome, replies ...llm.Message) rt.Result {
	t.Helper()
	result := rt.Run(t, rt.Pipeline(t, replies...), files, task)
	require.Equal(t, want, result.Report.Outcome, result.Transcript())
	return result
}

func shell(command string, keep ...string) llm.Message {
	return rt.Call("run_command", rt.Args{"command": command, "keep": keep})
}

func giveUp() llm.Message { return rt.Call("give_up", rt.Args{"reason": "No idea."}) }

// modelFunc is a model that a test writes inline.
type modelFunc func(context.Context, llm.Request) (llm.Reply, error)

func (f modelFunc) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	return f(ctx, request)
}
