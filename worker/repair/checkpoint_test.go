package repair_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
	rt "github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

func TestARunResumesFromEveryCheckpointToTheSameEnd(t *testing.T) {
	t.Parallel()
	pipeline := rt.Pipeline(t, fixHalve, rt.Finish(), testHalve, rt.Finish())
	whole := rt.Run(t, pipeline, calc, halveBug)
	require.Equal(t, incident.Verified, whole.Report.Outcome)
	require.Greater(t, len(whole.Journal.Checkpoints), 4)

	for i, saved := range whole.Journal.Checkpoints {
		checkpoint, err := repair.LoadCheckpoint(saved)
		require.NoError(t, err)
		require.NoError(t, pipeline.Run(t.Context(), calc.Repo(t), halveBug, checkpoint, &rt.Journal{}))
		assert.Equal(t, incident.Verified, checkpoint.Report.Outcome, i)
		assert.Equal(t, whole.Report.Spend.Steps, checkpoint.Report.Spend.Steps, i)
		assert.Len(t, checkpoint.Report.Attempts, 2, i)
		assert.True(t, whole.Patch.Equal(checkpoint.Patch), i)
	}
}

func TestAWorkerWithNoModelHandsABegunRunBack(t *testing.T) {
	t.Parallel()
	pipeline := rt.Pipeline(t, giveUp())
	checkpoint, err := repair.LoadCheckpoint(rt.Run(t, pipeline, calc, halveBug).Journal.Checkpoints[0])
	require.NoError(t, err)
	pipeline.Model = nil
	assert.ErrorContains(t, pipeline.Run(t.Context(), calc.Repo(t), halveBug, checkpoint, &rt.Journal{}), "no model")
}

func TestANewerCheckpointIsRefused(t *testing.T) {
	_, err := repair.LoadCheckpoint([]byte(`{"version": 1000, "patch": "another shape"}`))
	assert.ErrorContains(t, err, "upgrade this worker")
}

func TestOnlyBrokenInfrastructureEarnsARetry(t *testing.T) {
	t.Parallel()
	outcomeOf := func(modelErr error) (incident.Outcome, error) {
		pipeline, checkpoint := rt.Pipeline(t), &repair.Checkpoint{}
		pipeline.Model = modelFunc(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{}, modelErr })
		err := pipeline.Run(t.Context(), calc.Repo(t), halveBug, checkpoint, &rt.Journal{})
		return checkpoint.Report.Outcome, err
	}
	outcome, err := outcomeOf(errors.New("connection reset"))
	assert.ErrorContains(t, err, "connection reset")
	assert.Empty(t, outcome)

	outcome, err = outcomeOf(&llm.Rejection{Reason: "wrong key"})
	assert.NoError(t, err)
	assert.Equal(t, incident.Error, outcome)
}

func TestWhenTheBaseMoves(t *testing.T) {
	t.Parallel()
	edited := func(file, old, replacement string) rt.Files {
		return with(calc, rt.Files{file: strings.Replace(calc[file], old, replacement, 1)})
	}
	for name, c := range map[string]struct {
		tip     rt.Files
		outcome incident.Outcome
		rebased bool
		says    string
	}{
		"other files":   {with(calc, rt.Files{"README": "x"}), incident.Verified, false, ""},
		"other lines":   {edited("calc.sh", "/ 3", "/ 2"), incident.Verified, true, ""},
		"the same line": {edited("calc.sh", "$1 - $2", "$2 - $1"), incident.Unverified, false, "conflicts with the newer commit"},
		"the same fix":  {edited("calc.sh", "$1 - $2", "$1 + $2"), incident.NotReproduced, false, "The same change has been made"},
		"so that it cannot be set up": {
			with(edited("calc.sh", "/ 3", "/ 2"), rt.Files{".fixpoint.yml": "tets: x"}), incident.Unverified, false, ".fixpoint.yml, line 1",
		},
		"in a way that undoes the fix": {
			edited("calc.sh", "/ 3)); }\n", "/ 3)); }\nadd() { echo 0; }\n"), incident.Unverified, false, "the patch is not proved",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pipeline, checkpoint := rt.Pipeline(t, fixAdd, rt.Finish()), &repair.Checkpoint{}
			old, tip := calc.Repo(t), c.tip.Repo(t)
			require.NoError(t, pipeline.Run(t.Context(), old, repair.Task{}, checkpoint, &rt.Journal{}))

			base, err := pipeline.CatchUp(t.Context(), old, tip, repair.Task{}, checkpoint, &rt.Journal{})
			require.NoError(t, err)
			assert.Equal(t, c.outcome, checkpoint.Report.Outcome)
			assert.Contains(t, checkpoint.Report.Reason, c.says)
			assert.Same(t, map[bool]*workspace.Repo{false: old, true: tip}[c.rebased], base)
			assert.Equal(t, c.rebased, strings.Contains(checkpoint.Patch[0].After, "/ 2"))
		})
	}
}
