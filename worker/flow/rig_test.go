package flow

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/agent"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

const (
	flowFile    = "shop.flow.yaml"
	sidecarFile = "shop.repair.json"
	broken      = "# The till.\nsteps:\n  - Click \"Pay\"\n  - Click \"Buy\" # renamed?\n  - assert: page shows Thanks\n"
	// onTrial starts a shell condition that holds while the right replacement is in the file.
	onTrial = "grep -q Checkout " + flowFile
)

var (
	repaired = strings.Replace(broken, "Buy", "Checkout", 1)
	fix      = click(1, "Checkout")
)

// spy is a scripted model that keeps all that it was shown.
type spy struct {
	llm.Script
	seen string
}

func (s *spy) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	s.seen += request.Messages[len(request.Messages)-1].Text
	return s.Script.Complete(ctx, request)
}

func call(name string, arguments map[string]any) llm.Message {
	return llm.Message{Calls: []llm.Call{{Name: name, Arguments: oneLine(arguments)}}}
}

func click(index int, label string) llm.Message {
	return call("replace_step", map[string]any{"index": index, "step_yaml": `Click "` + label + `"`, "rationale": "It was renamed."})
}

// setUp moves to a folder that holds the flow, and returns a repair of it by testdata/runner.sh.
func setUp(t *testing.T, source string, replies ...llm.Message) (Repair, *spy) {
	t.Helper()
	runner, err := filepath.Abs("testdata/runner.sh")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile(flowFile, []byte(source), 0o640))
	model := &spy{Script: replies}
	return Repair{
		File: flowFile, Command: "sh " + text.ShellWord(runner) + " " + flowFile, Timeout: time.Minute, Model: model, MaxAttempts: 3,
		Budget: agent.Budget{Steps: 10, Tokens: 1e6, Time: time.Minute}, Emit: func(incident.Event) {},
	}, model
}

// finish runs a repair that can run, and returns what its sidecar says.
func finish(t *testing.T, repair Repair) Report {
	t.Helper()
	_, err := repair.Run(t.Context())
	require.NoError(t, err)
	return saved(t)
}

func saved(t *testing.T) (report Report) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(read(t, sidecarFile)), &report))
	return report
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(data)
}
