package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"go/build"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/agent"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// cramped refuses requests over a size, as a server with a small context does.
func cramped(script llm.Script, bytes int) modelFunc {
	return func(ctx context.Context, request llm.Request) (llm.Reply, error) {
		if bytesOf(request) > bytes {
			return llm.Reply{}, fmt.Errorf("%w: the server says so", llm.ErrOverflow)
		}
		return script.Complete(ctx, request)
	}
}

func TestAnOverflowIsTrimmedAndCostsNoStep(t *testing.T) {
	script := steps(12, 1000)
	for i := range script {
		script[i].Text = strings.Repeat("I see. ", 100)
	}
	r := newRig(cramped(script, 9000))
	assert.Equal(t, incident.Verified, r.run(t).Outcome)
	assert.Equal(t, 13, r.state.Spend.Steps)
	requireValid(t, r.state.Messages)
	assert.Regexp(t, `^step 0\.\n.*Call the tool again`, r.state.Messages[3].Text)
}

func TestARunStopsWhenTrimmingFreesNothing(t *testing.T) {
	r := newRig(cramped(steps(3, 1000), 500))
	stop := r.run(t)
	assert.Equal(t, incident.BudgetExhausted, stop.Outcome)
	assert.Regexp(t, "the server says so.*LLM_CONTEXT_TOKENS", stop.Reason)
	assert.Less(t, len(r.requests), 10)
}

// Ollama drops the oldest messages, the task among them, and says nothing.
func TestAKnownContextIsNeverExceeded(t *testing.T) {
	r := newRig(billed(steps(15, 700)))
	r.Budget.ContextTokens = 4096
	assert.Equal(t, incident.Verified, r.run(t).Outcome)
	for _, request := range r.requests {
		assert.LessOrEqual(t, bytesOf(request)/4+request.MaxTokens, 4096)
	}
}

func TestLeadsGiveWayToTheRestOfTheTask(t *testing.T) {
	withLeads := func(r *rig) *rig {
		r.state.Messages[1].Text = "Before.\n<leads>\nbest\n" + strings.Repeat("a weaker lead\n", 1000) + "</leads>\nAfter."
		return r
	}
	known := withLeads(newRig(steps(1, 0)))
	known.Budget.ContextTokens = 8192
	known.run(t)
	assert.Regexp(t, `^Before.\n<leads>\nbest\n(a weaker lead\n){200,300}</leads>\nAfter.$`, known.requests[0].Messages[1].Text)

	unknown := withLeads(newRig(cramped(steps(1, 0), 1000)))
	assert.Equal(t, incident.Verified, unknown.run(t).Outcome)
	assert.Equal(t, "Before.\n<leads>\n</leads>\nAfter.", unknown.state.Messages[1].Text)
}

// workload is a long repair: reads of real source files, searches in them, test output and edits.
func workload(t *testing.T, random *rand.Rand) (script llm.Script, results []string) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", "go", "types", "*.go"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	excerpt := func(label string, least, most int) string {
		data, err := os.ReadFile(files[random.IntN(len(files))])
		require.NoError(t, err)
		lines := strings.Split(string(data), "\n")
		count := min(least+random.IntN(most-least), len(lines))
		start, out := random.IntN(len(lines)-count+1), fmt.Sprintf("%d lines\n", count)
		for i := start; i < start+count && len(out) < 14<<10; i++ {
			out += fmt.Sprintf("%s%d: %s\n", label, i+1, lines[i])
		}
		return out
	}
	for step := range 60 {
		var result string
		arguments := map[string]any{"step": step, "path": "src/go/types/file.go"}
		switch kind := random.IntN(20); {
		case kind < 9:
			result = excerpt("", 60, 400)
		case kind < 12:
			result = excerpt("src/go/types/file.go:", 5, 60)
		case kind < 17:
			result = "FAILED TestCheck\n" + excerpt("    check_test.go:", 10, 120)
		default:
			arguments["edits"], result = excerpt("", 4, 30), excerpt("", 6, 14)
		}
		encoded, err := json.Marshal(arguments)
		require.NoError(t, err)
		reply := calling(llm.Call{Name: "work", Arguments: string(encoded)})
		reply.Text = "That is not where the value goes wrong, so I will look at what calls it and then run the tests again."
		script, results = append(script, reply), append(results, result)
	}
	return script, results
}

// piece stands in for a tokeniser: a short word, number or run of signs, with its leading space.
var piece = regexp.MustCompile(` ?(?:[A-Z]?[a-z]{1,8}|\d{1,3}|[^\s\w]{1,3})|\s+|.`)

func TestALongRunHalvesItsInputAndKeepsItsPrefix(t *testing.T) {
	counted := map[string]int{}
	tokens := func(message llm.Message) int {
		text := message.Text
		for _, call := range message.Calls {
			text += call.Name + call.Arguments
		}
		if counted[text] == 0 {
			counted[text] = len(piece.FindAllStringIndex(text, -1)) + 4
		}
		return counted[text]
	}
	for seed := range uint64(10) {
		script, results := workload(t, rand.New(rand.NewPCG(seed, 0)))
		r := newRig(script)
		r.Budget.Steps = len(script)
		// As large as the prompts, tools and leads of a real task.
		r.state.Messages[1].Text = strings.Join(results, "")[:15<<10]
		r.Tools = []agent.Tool{agent.NewTool(spec("work"), func(_ context.Context, arguments struct{ Step int }) (agent.Result, error) {
			return agent.Result{Text: results[arguments.Step]}, nil
		})}
		r.run(t)
		require.Len(t, r.requests, 60)

		var sent, repeated, untrimmed, batches int
		var previous []llm.Message
		for _, request := range r.requests {
			same := true
			for i, message := range request.Messages {
				if same && i < len(previous) && !reflect.DeepEqual(message, previous[i]) {
					same, batches = false, batches+1
				}
				if sent += tokens(message); same && i < len(previous) {
					repeated += tokens(message)
				}
				if message.Role == llm.Tool {
					message.Text = results[(i-3)/2]
				}
				untrimmed += tokens(message)
			}
			previous = request.Messages
		}
		share, prefix := float64(sent)/float64(untrimmed), float64(repeated)/float64(sent)
		t.Logf("seed %d: %d of %d tokens (%.1f%%), %.1f%% a repeated prefix, %d batches", seed, sent, untrimmed, 100*share, 100*prefix, batches)
		assert.LessOrEqual(t, share, 0.5)
		assert.GreaterOrEqual(t, prefix, 0.85)
	}
}
