package agent_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/agent"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

func TestMain(m *testing.M) {
	// The same cases each time, unless -rapid.seed says otherwise.
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

type modelFunc func(context.Context, llm.Request) (llm.Reply, error)

func (f modelFunc) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	return f(ctx, request)
}

const task = "Mend the cart."

// rig is a loop with two tools, echo and done, and all that it was seen to do.
type rig struct {
	agent.Loop
	state    agent.State
	requests []llm.Request
	events   []incident.Event
	saves    [][]byte
}

func spec(name string) llm.ToolSpec {
	return llm.ToolSpec{Name: name, Parameters: json.RawMessage(`{"type":"object"}`)}
}

func newRig(model llm.Model) *rig {
	r := &rig{state: agent.State{Messages: []llm.Message{{Role: llm.System, Text: "Be brief."}, {Role: llm.User, Text: task}}}}
	r.Loop = agent.Loop{
		Budget: agent.Budget{Steps: 100, Tokens: 1e8, Time: time.Hour},
		Model: modelFunc(func(ctx context.Context, request llm.Request) (llm.Reply, error) {
			sent := request
			sent.Messages = nil
			for _, message := range request.Messages {
				message.Calls = append([]llm.Call(nil), message.Calls...)
				sent.Messages = append(sent.Messages, message)
			}
			r.requests = append(r.requests, sent)
			return model.Complete(ctx, request)
		}),
		Tools: []agent.Tool{
			agent.NewTool(spec("echo"), func(_ context.Context, arguments struct {
				Text  string
				Lines int
			}) (agent.Result, error) {
				return agent.Result{Text: arguments.Text + strings.Repeat("\n.........", arguments.Lines)}, nil
			}),
			agent.NewTool(spec("done"), func(context.Context, struct{}) (agent.Result, error) {
				return agent.Result{Stop: &agent.Stop{Outcome: incident.Verified}}, nil
			}),
		},
		Emit: func(event incident.Event) { r.events = append(r.events, event) },
		Save: func(context.Context) error {
			data, err := json.Marshal(r.state)
			r.saves = append(r.saves, data)
			return err
		},
	}
	return r
}

// tester is a *testing.T or a *rapid.T.
type tester interface {
	require.TestingT
	Context() context.Context
}

func (r *rig) run(t tester) agent.Stop {
	require.NoError(t, r.Run(t.Context(), &r.state))
	return *r.state.Stop
}

func (r *rig) answers() (answers []string) {
	for _, event := range r.events {
		if event.Kind == incident.EventToolResult {
			answers = append(answers, event.Detail)
		}
	}
	return answers
}

func calling(calls ...llm.Call) llm.Message { return llm.Message{Role: llm.Assistant, Calls: calls} }

// echo's result is its text and ten bytes for each further line.
func echo(text any, lines int) llm.Call {
	return llm.Call{Name: "echo", Arguments: fmt.Sprintf(`{"text":"%v","lines":%d}`, text, lines)}
}

var done = calling(llm.Call{Name: "done"})

// steps returns a script of different echoes, and then done.
func steps(count, lines int) (script llm.Script) {
	for i := range count {
		script = append(script, calling(echo(fmt.Sprint("step ", i, "."), lines)))
	}
	return append(script, done)
}

func bytesOf(request llm.Request) (bytes int) {
	for _, tool := range request.Tools {
		bytes += len(tool.Name) + len(tool.Parameters)
	}
	for _, message := range request.Messages {
		bytes += len(message.Text) + len(message.Reasoning)
		for _, call := range message.Calls {
			bytes += len(call.Name) + len(call.Arguments)
		}
	}
	return bytes
}

// billed plays a script as a provider would: a token for four bytes, and every reply as long as it may be.
func billed(script llm.Script) modelFunc {
	return func(ctx context.Context, request llm.Request) (llm.Reply, error) {
		reply, err := script.Complete(ctx, request)
		return llm.Reply{Message: reply.Message, Usage: llm.Usage{Input: bytesOf(request) / 4, Output: request.MaxTokens}}, err
	}
}
