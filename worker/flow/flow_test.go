package flow

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

func TestASecondAttemptIsVerified(t *testing.T) {
	repair, model := setUp(t, broken, click(0, "Covered"), fix)
	report := finish(t, repair)

	require.Equal(t, incident.Verified, report.Outcome)
	require.Equal(t, repaired, read(t, flowFile))
	require.Equal(t, MissingTarget, report.Reproduction[1].Failure.Category)
	require.Equal(t, OccludedTarget, report.Attempts[0].Category)
	require.True(t, report.Attempts[0].RolledBack)
	require.Len(t, report.Attempts[1].Results, 2)
	require.NotNil(t, report.Attempts[1].Control.Failure)
	require.Nil(t, report.Trial)
	require.Empty(t, report.NotChecked)
	require.Contains(t, model.seen, "2 (locked): ")
	require.Contains(t, model.seen, "another element would receive the click")
	written, err := filepath.Glob("*")
	require.NoError(t, err)
	require.ElementsMatch(t, []string{flowFile, sidecarFile, "runs"}, written)
}

func TestAReplacementThatGetsFurtherIsKept(t *testing.T) {
	repair, _ := setUp(t, "steps:\n- Click \"A\"\n- Click \"B\"", click(0, "Checkout"), click(1, "Pay"))
	report := finish(t, repair)

	require.Equal(t, incident.Verified, report.Outcome)
	require.Equal(t, "steps:\n- Click \"Checkout\"\n- Click \"Pay\"", read(t, flowFile))
	require.Len(t, report.NotChecked, 2)
}

func TestEveryOtherOutcomeLeavesTheFile(t *testing.T) {
	type replies = []llm.Message
	giveUp := call("give_up", map[string]any{"reason": "The page is broken."})
	// onRun stands in for the runner on one run, counted from 1.
	onRun := func(number, exit int) string {
		return fmt.Sprintf(`echo >>count; [ $(wc -l <count) -eq %d ] && exit %d; `, number, exit)
	}
	for name, c := range map[string]struct {
		source, before  string
		replies         replies
		outcome         incident.Outcome
		attempts, calls int
		reason          string
	}{
		"passes":             {repaired, "", nil, incident.NotReproduced, 0, 0, "nothing to repair"},
		"comes and goes":     {broken, onRun(2, 0), replies{fix}, incident.Flaky, 0, 0, "failed and then passed"},
		"recovers":           {broken, onRun(4, 0), replies{fix}, incident.Flaky, 1, 1, "without any change"},
		"passes only once":   {broken, onRun(5, 1), replies{fix, giveUp}, incident.GaveUp, 1, 2, "The page is broken."},
		"application down":   {broken, "echo connection refused; exit 1;", replies{fix}, incident.NotAttempted, 0, 0, "does not answer"},
		"only assertions":    {`steps: [assert: Click "A"]`, "", replies{fix}, incident.NotAttempted, 0, 0, "Every step"},
		"assertion":          {broken, "", replies{click(2, "Pay"), giveUp}, incident.Blocked, 0, 2, "is an assertion"},
		"same failure":       {broken, "", replies{click(1, "A"), click(1, "B"), fix}, incident.NoProgress, 2, 2, "the same way"},
		"same replacement":   {broken, "", replies{click(1, "A"), click(1, "A"), fix}, incident.NoProgress, 1, 2, "already failed"},
		"attempts run out":   {broken, "", replies{click(1, "A"), click(1, "Covered"), click(1, "B"), fix}, incident.BudgetExhausted, 3, 3, "3 attempts"},
		"half repaired":      {broken + "  - Click \"Z\"\n", "", replies{fix, giveUp}, incident.GaveUp, 1, 2, "gave up"},
		"file is never read": {broken, `echo 'error: Click "Buy"'; exit 1;`, replies{fix}, incident.GaveUp, 1, 1, "may not read the file"},
	} {
		t.Run(name, func(t *testing.T) {
			repair, _ := setUp(t, c.source, c.replies...)
			repair.Command = c.before + repair.Command
			report := finish(t, repair)

			require.Equal(t, c.outcome, report.Outcome)
			require.Contains(t, report.Reason, c.reason)
			require.Len(t, report.Attempts, c.attempts)
			require.Equal(t, c.calls, report.Spend.Steps)
			require.Equal(t, c.source, read(t, flowFile))
		})
	}
}

func TestWithoutRepairTheFlowRunsOnce(t *testing.T) {
	repair, model := setUp(t, broken, fix)
	repair.NoRepair = true
	require.Equal(t, incident.NotAttempted, finish(t, repair).Outcome)
	repair.NoRepair, repair.Model = false, nil
	require.Contains(t, finish(t, repair).Reason, "no model is configured")

	require.Equal(t, 2, strings.Count(read(t, "runs"), "run"))
	require.Empty(t, model.seen)
	require.Equal(t, broken, read(t, flowFile))
}
