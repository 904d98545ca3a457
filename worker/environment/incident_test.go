package environment_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
	"github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

func TestMain(m *testing.M) { repairtest.Main(m) }

func TestSetupAndTestsEachHaveTheirOwnLimit(t *testing.T) {
	t.Parallel()
	pipeline := repairtest.Pipeline(t)
	pipeline.Timeouts.Command = 50 * time.Millisecond
	settled := func(settings string) repairtest.Result {
		return repairtest.Run(t, pipeline, repairtest.Files{".fixpoint.yml": settings}, repair.Task{NoRepair: true})
	}
	slow := settled("setup: sleep 0.3\ntest: sleep 0.3\n")
	assert.Equal(t, incident.NotReproduced, slow.Report.Outcome, slow.Report.Reason)

	pipeline.Timeouts.Test = 300 * time.Millisecond
	assert.Contains(t, settled("test: sleep 600\n").Markdown, "FIXPOINT_TEST_TIMEOUT")

	pipeline.Environment.SetupTimeout = 300 * time.Millisecond
	stuck := settled("setup: sleep 600\ntest: exit 0\n")
	assert.Equal(t, incident.Error, stuck.Report.Outcome)
	assert.Contains(t, stuck.Report.Reason, "FIXPOINT_SETUP_TIMEOUT")
}

func TestADeadWorkersFoldersGoAndNoOthers(t *testing.T) {
	data := t.TempDir()
	living, remove, err := repair.NewRunDir(data)
	require.NoError(t, err)
	defer remove()
	dead := living + "-dead"
	require.NoError(t, os.MkdirAll(dead+"/box/tree", 0o755))
	for _, dir := range []string{living, dead} {
		require.NoError(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Hour)))
	}
	_, remove, err = repair.NewRunDir(data)
	require.NoError(t, err)
	defer remove()
	assert.NoDirExists(t, dead)
	assert.DirExists(t, living)
}
