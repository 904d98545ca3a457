package repair_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
	rt "github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

// monorepo has a project whose set-up fails, so a run that touches it cannot succeed.
var monorepo = rt.Files{
	".fixpoint.yml": `max_attempts: 1
projects:
  - {path: services/a, test: sh tests/run.sh}
  - {path: services/b, test: sh test.sh, depends_on: [services/c]}
  - {path: services/c, test: sh test.sh}
  - {path: services/broken, test: sh test.sh, setup: exit 1}
`,
	"services/a/calc.sh":      calc["calc.sh"],
	"services/a/tests/run.sh": calc["tests/run.sh"],
	"services/b/test.sh":      ". ../c/limit.sh; echo 1..1; [ $LIMIT = 5 ] || printf 'not '; echo ok 1 - test_limit_is_kept",
	"services/c/limit.sh":     "LIMIT=5\n",
	"services/c/test.sh":      "echo 1..1; echo ok 1 - test_loads",
	"services/broken/test.sh": "true",
}

var (
	addBugInA = repair.Task{Title: "add in services/a/calc.sh subtracts"}
	fixAddInA = rt.Edit("services/a/calc.sh", "$1 - $2", "$1 + $2")
)

func TestOnlyTheIncidentsProjectIsSetUpAndTested(t *testing.T) {
	t.Parallel()
	result := run(t, monorepo, addBugInA, incident.Verified, fixAddInA, rt.Finish())
	assert.Equal(t, []string{"services/a"}, result.Projects)
	assert.Contains(t, result.Markdown, "The tests of 3 other projects")
}

func TestAnEditBringsInItsProjectAndThoseThatDependOnIt(t *testing.T) {
	t.Parallel()
	result := run(t, monorepo, addBugInA, incident.BudgetExhausted, fixAddInA, rt.Edit("services/c/limit.sh", "5", "6"), rt.Finish())
	assert.ElementsMatch(t, []string{"services/a", "services/b", "services/c"}, result.Projects)
	assert.Contains(t, result.Report.Reason, "services/b: test_limit_is_kept")
}
