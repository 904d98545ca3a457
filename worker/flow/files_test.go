package flow

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

func TestALinkAndAModeAreKept(t *testing.T) {
	repair, _ := setUp(t, broken, click(1, "Covered"), fix)
	require.NoError(t, os.Rename(flowFile, "target"))
	require.NoError(t, os.Chmod("target", 0o600))
	require.NoError(t, os.Symlink("target", flowFile))
	finish(t, repair)

	require.Equal(t, repaired, read(t, "target"))
	_, err := os.Readlink(flowFile)
	require.NoError(t, err)
	for _, name := range []string{"target", sidecarFile} {
		info, err := os.Stat(name)
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode(), name)
	}
}

func TestTheNextRunUndoesAKilledTrial(t *testing.T) {
	repair, _ := setUp(t, broken, fix)
	runner := repair.Command
	// The copies are the two files as a kill during the trial would leave them.
	repair.Command = onTrial + " && cp " + flowFile + " flow && cp " + sidecarFile + " sidecar; " + runner
	finish(t, repair)
	require.NoError(t, os.Rename("flow", flowFile))
	require.NoError(t, os.Rename("sidecar", sidecarFile))
	require.Equal(t, repaired, read(t, flowFile))

	repair.Command, repair.NoRepair = runner, true
	require.Equal(t, incident.NotAttempted, finish(t, repair).Outcome)
	require.Equal(t, broken, read(t, flowFile))
}

func TestSomeoneElsesEditIsKeptAndSoIsTheOriginal(t *testing.T) {
	repair, _ := setUp(t, broken, fix)
	repair.Command = onTrial + " && echo '# mine' >>" + flowFile + "; " + repair.Command
	for range 2 {
		_, err := repair.Run(t.Context())
		require.ErrorContains(t, err, "trial.original in "+sidecarFile)
		require.Equal(t, repaired+"# mine\n", read(t, flowFile))
		require.Equal(t, broken, saved(t).Trial.Original)
	}
}

func TestOneRepairOfAFileAtATime(t *testing.T) {
	repair, _ := setUp(t, broken, fix)
	other, err := openFiles(flowFile)
	require.NoError(t, err)
	defer other.lock.Close()
	_, err = repair.Run(t.Context())
	require.ErrorContains(t, err, "another `fixpoint flow`")
}

func TestASidecarThatIsALinkIsNotFollowed(t *testing.T) {
	repair, _ := setUp(t, broken, fix)
	require.NoError(t, os.Symlink("elsewhere", sidecarFile))
	_, err := repair.Run(t.Context())
	require.ErrorContains(t, err, "must be a plain file")
	require.NoFileExists(t, "elsewhere")
	require.NoFileExists(t, "runs")
}

func TestSidecarNames(t *testing.T) {
	for _, name := range []string{"a/b.flow.yaml", "a/b.flow.yml", "a/b.yaml", "a/b"} {
		require.Equal(t, "a/b.repair.json", Sidecar(name))
	}
}
