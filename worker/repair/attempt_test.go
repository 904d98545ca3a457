package repair_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	dummyapp "github.com/fixpoint-agent/fixpoint/dummy-app"
	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
	rt "github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

func TestTheLedgerIsFixedAtTheSecondAttempt(t *testing.T) {
	t.Parallel()
	testrig.Programs(t, "php")
	scenarios, err := dummyapp.Scenarios()
	require.NoError(t, err)
	script, err := llm.ParseScript(string(scenarios[0].Replies))
	require.NoError(t, err)
	result := run(t, rt.FilesOf(t, dummyapp.Shop()), repair.Task{Title: scenarios[0].Title, Body: scenarios[0].Body}, incident.Verified, script...)

	var stages string
	for _, event := range result.Journal.Events {
		if event.Kind == incident.EventStage {
			stages += event.Title + "\n"
		}
	}
	assert.Regexp(t, `(?s)Reproduced \(undefined_symbol\).*getMontlySummary.*Suspects \(graph\): ledger/.*`+
		`Attempt 1 failed \(missing_key\).*amount_total.*Attempt 2 verified`, stages)
	assert.Regexp(t, "Trace: `GET /reports/monthly` → `ReportController.*` → `ReportService.*` → `LedgerEntry.*`", result.Markdown)
	assert.Contains(t, result.Markdown, "A red test shows the reported `Error`")
	assert.Contains(t, result.Markdown, "**scripted**")
}

func TestTheSameFailureTwiceIsNoProgress(t *testing.T) {
	t.Parallel()
	result := run(t, calc, repair.Task{}, incident.NoProgress,
		rt.Edit("calc.sh", "$1 - $2", "$1 * $2"), rt.Finish(), rt.Edit("calc.sh", "$1 * $2", "$1 % $2"), rt.Finish())
	assert.Equal(t, failure.Assertion, result.Report.Attempts[0].Category)
	assert.Contains(t, result.Answers()[1], "expected 5, got 6")
	assert.Contains(t, result.Answers()[1], "2 attempts left")
}

func TestFinishingWithNoChangeIsNeverPublished(t *testing.T) {
	t.Parallel()
	result := run(t, calc, halveBug, incident.NoProgress, rt.Finish(), rt.Finish())
	assert.Contains(t, result.Report.Comment(), "No file was changed")
}

func TestAnAttemptThatMadeThingsWorseIsRolledBack(t *testing.T) {
	t.Parallel()
	result := run(t, calc, repair.Task{}, incident.Verified,
		rt.Edit("calc.sh", "0 - $1", "0 + $1"), rt.Finish(), shell("grep negate calc.sh"), fixAdd, rt.Finish())
	assert.True(t, result.Report.Attempts[0].RolledBack)
	assert.Contains(t, result.Answers()[2], "0 - $1")
	assert.NotContains(t, result.Diff, "+negate")
}

func TestAPatchThatProvesNothingIsFedBackFirst(t *testing.T) {
	t.Parallel()
	result := run(t, calc, halveBug, incident.Verified, fixHalve, rt.Finish(), testHalve, rt.Finish())
	assert.Contains(t, result.Answers()[1], "No test fails without the patch")

	result = run(t, calc, halveBug, incident.Unverified, fixHalve, rt.Finish(), rt.Finish())
	assert.Regexp(t, `^\*\*Not verified\.\*\* No test fails`, result.Report.PullRequest(1, ""))
}

func TestWhenAttemptsRunOutTheBestHarmlessPatchIsOffered(t *testing.T) {
	t.Parallel()
	result := run(t, withConfig("max_attempts: 2\n"), halveBug, incident.Unverified,
		fixHalve, rt.Finish(), rt.Edit("tests/run.sh", "# more checks", `check test_halve "$(halve 8)" 5`), rt.Finish())
	assert.Equal(t, 1, result.Report.Accepted)
	assert.Equal(t, []string{"calc.sh"}, result.Patch.Paths())
	assert.NotNil(t, result.Report.Offered().Results.After)
}

func TestAHarmlessPatchOutlivesLaterOnesThatAreWorse(t *testing.T) {
	t.Parallel()
	wrongTest := rt.Edit("tests/run.sh", "# more checks", `check test_halve "$(halve 8)" 5`)
	for _, later := range [][]llm.Message{
		{wrongTest, rt.Finish(), rt.Finish()},
		{rt.Edit("calc.sh", "0 - $1", "0 + $1"), rt.Finish(), rt.Finish()},
	} {
		result := run(t, calc, halveBug, incident.Unverified, append([]llm.Message{fixHalve, rt.Finish()}, later...)...)
		assert.Contains(t, result.Patch[0].After, "0 - $1")
		assert.Len(t, result.Patch, 1)
	}
}

func TestARefusalThatTheModelGotPastDoesNotEndAsBlocked(t *testing.T) {
	t.Parallel()
	run(t, calc, repair.Task{}, incident.GaveUp, rt.Edit(".env", "", "A=1"), rt.Edit("calc.sh", "0 - $1", "0 + $1"), rt.Finish(), giveUp())
}

func TestTheReportCountsEveryRedTest(t *testing.T) {
	t.Parallel()
	many := with(calc, rt.Files{"tests/run.sh": `. ./calc.sh; echo 1..60; for n in $(seq 60); do [ "$(add 2 3)" = 5 ] || printf 'not '; echo "ok $n - sum $n"; done`})
	assert.Contains(t, run(t, many, repair.Task{}, incident.Verified, fixAdd, rt.Finish()).Markdown, "60 tests went from red to green")
}

func TestARunWithoutAFixOffersItsTestAndItsQuestion(t *testing.T) {
	t.Parallel()
	result := run(t, calc, halveBug, incident.GaveUp, testHalve, rt.Call("give_up", rt.Args{"reason": "Unclear.", "question": "Should 7 halve to 3?"}))
	assert.Contains(t, result.Report.Comment(), `+check test_halve "$(halve 8)" 4`)
	assert.Contains(t, result.Report.Comment(), "**Question.** Should 7 halve to 3?")
}

func TestALimitGivesFindingsAttemptsTheReasonAndANextStep(t *testing.T) {
	t.Parallel()
	pipeline := rt.Pipeline(t, rt.Edit("calc.sh", "$1 - $2", "$1 * $2"), rt.Finish(), fixAdd)
	pipeline.Budget.Steps = 2
	result := rt.Run(t, pipeline, calc, repair.Task{})
	assert.Equal(t, incident.BudgetExhausted, result.Report.Outcome)
	for _, part := range []string{"2 steps", "**Next step.**", "`test_add`: `expected 5, got -1`", "Attempt 1 failed (assertion)"} {
		assert.Contains(t, result.Report.Comment(), part)
	}
}

func TestTheRepositorysLintGoesBackToTheModel(t *testing.T) {
	t.Parallel()
	linted := with(withConfig("lint: '! grep -Hn TODO *.sh'\n"), rt.Files{"old.sh": "# TODO\n"})
	sloppy := rt.Edit("calc.sh", "$1 - $2)); }", "$1 + $2)); } # TODO")

	result := run(t, linted, repair.Task{}, incident.Verified, sloppy, rt.Finish(), rt.Edit("calc.sh", " # TODO", ""), rt.Finish())
	assert.Contains(t, result.Answers()[1], "calc.sh:1:")
	assert.Len(t, result.Report.Attempts, 1)
	assert.Empty(t, result.Report.Caveats)

	result = run(t, linted, repair.Task{}, incident.Verified, sloppy, rt.Finish(), rt.Finish(), rt.Finish())
	assert.Contains(t, result.Report.PullRequest(1, ""), "fails with the patch")
}
