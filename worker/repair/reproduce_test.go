package repair_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
	rt "github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

func TestAFailureThatDoesNotOccurCostsNoToken(t *testing.T) {
	t.Parallel()
	result := run(t, calc, repair.Task{Title: "CI is red", Body: "not ok 2 - test_negate"}, incident.NotReproduced, fixAdd)
	assert.Zero(t, result.Report.Spend.Steps)
	assert.Contains(t, result.Report.Comment(), `test\_negate`)

	green := with(calc, rt.Files{"tests/run.sh": "echo 1..1; echo ok 1 - test_nothing"})
	assert.Zero(t, run(t, green, repair.Task{}, incident.NotReproduced, fixAdd).Report.Spend.Steps)
}

// counting tells each command how many came before it, which lets a test come and go without chance.
type counting struct {
	sandbox.Driver
	runs *atomic.Int32
}

func (c counting) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Session, error) {
	session, err := c.Driver.Start(ctx, spec)
	return countingSession{session, c.runs}, err
}

type countingSession struct {
	sandbox.Session
	runs *atomic.Int32
}

func (c countingSession) Run(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	command.Script = fmt.Sprintf("export RUN=%d\n%s", c.runs.Add(1), command.Script)
	return c.Session.Run(ctx, command)
}

func TestAFailureThatComesAndGoesCostsNoToken(t *testing.T) {
	t.Parallel()
	for _, failsFirst := range []int{0, 1} {
		pipeline := rt.Pipeline(t, fixAdd)
		pipeline.Sandbox = counting{Driver: pipeline.Sandbox, runs: &atomic.Int32{}}
		script := fmt.Sprintf(`echo 1..1; [ $((RUN %% 2)) = %d ] && printf 'not '; echo ok 1 - test_race`, failsFirst)
		result := rt.Run(t, pipeline, with(calc, rt.Files{"tests/run.sh": script}), repair.Task{Body: "not ok 1 - test_race"})
		assert.Equal(t, incident.Flaky, result.Report.Outcome, result.Transcript())
		assert.Zero(t, result.Report.Spend.Steps)
	}
}

func TestTheNamedTestIsTheOneThatHasToPass(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"not ok 1 - test_add", "Since Monday test_add fails."} {
		result := run(t, withConfig("max_attempts: 1\n"), repair.Task{Body: text}, incident.BudgetExhausted, testHalve, fixHalve, rt.Finish())
		assert.Contains(t, result.Agent.Messages[1].Text, "FAILED test_add\nexpected 5, got -1")
		assert.Contains(t, result.Report.Reason, "test_add")
	}
}

func TestTheReportersOwnTestDoesNotEndTheIncident(t *testing.T) {
	t.Parallel()
	task := repair.Task{Title: "Halving is wrong", Body: "I added a check:\nnot ok 3 - test_halve"}
	result := run(t, calc, task, incident.Verified, testHalve, fixHalve, rt.Finish())
	assert.Contains(t, result.Agent.Messages[1].Text, "No test is known to show this fault")
}

func TestWithoutRepairTheTestsRunOnceAndNothingChanges(t *testing.T) {
	t.Parallel()
	for name, task := range map[string]repair.Task{"No repair was asked for": {NoRepair: true}, "No model is configured": {}} {
		pipeline, runs := rt.Pipeline(t, fixAdd), &atomic.Int32{}
		if pipeline.Sandbox = (counting{Driver: pipeline.Sandbox, runs: runs}); !task.NoRepair {
			pipeline.Model = nil
		}
		result := rt.Run(t, pipeline, with(calc, rt.Files{"unique": name}), task)
		assert.Equal(t, incident.NotAttempted, result.Report.Outcome)
		assert.Contains(t, result.Markdown, name)
		assert.Contains(t, result.Markdown, "`test_add`: `expected 5, got -1`")
		assert.Empty(t, result.Diff)
		assert.EqualValues(t, 1, runs.Load())
	}
}

func TestABrokenEnvironmentEndsTheIncidentBeforeAnyToken(t *testing.T) {
	t.Parallel()
	for config, says := range map[string]string{
		"test: no-such-runner\n": "give an `image:`, `setup:` or `test:` in .fixpoint.yml",
		"test: sh x\ntets: y\n":  ".fixpoint.yml, line 2",
	} {
		result := run(t, with(calc, rt.Files{".fixpoint.yml": config}), halveBug, incident.Error, fixAdd)
		assert.Contains(t, result.Report.Reason, says)
		assert.Zero(t, result.Report.Spend.Steps)
	}
}

func TestTheReportNamesTheMissingNetwork(t *testing.T) {
	t.Parallel()
	files := with(calc, rt.Files{"tests/run.sh": "echo 1..1; echo not ok 1 - test_model; echo '# URLError: Temporary failure in name resolution'"})
	result := run(t, files, repair.Task{}, incident.GaveUp, giveUp())
	assert.Contains(t, result.Report.Comment(), `The sandbox has no network, and these tests fail for want of one: test\_model`)
}
