package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

const (
	maxCallsInReply = 16
	maxThoughtBytes = 32 << 10
	nudge           = "Nothing happens until you call a tool. Call one now."
)

// think asks the model for its next message.
func (l Loop) think(ctx context.Context, state *State) error {
	request := llm.Request{Messages: state.Messages}
	for _, tool := range l.Tools {
		request.Tools = append(request.Tools, tool.ToolSpec)
	}
	reply, err := l.Model.Complete(ctx, request)
	if err != nil {
		return err
	}
	spend := l.Budget.price(request, reply)
	state.Spend, state.ContextTokens, state.Origin = state.Spend.Plus(spend), spend.Tokens(), reply.Origin

	message := l.admit(reply.Message, state.Spend.Steps)
	state.Messages = append(state.Messages, message)
	if len(message.Calls) == 0 {
		state.Messages = append(state.Messages, llm.Message{Role: llm.User, Text: nudge})
	}
	thought := text.Clip(strings.TrimSpace(message.Reasoning+"\n\n"+message.Text), maxResultBytes)
	l.Emit(incident.Event{
		Kind: incident.EventThought, Detail: thought, Spend: &spend,
		Title: cmp.Or(text.Line(thought, maxTitleLength), fmt.Sprintf("Step %d", state.Spend.Steps)),
	})
	return nil
}

// admit makes a reply fit to store and to send back: no secret, an id and valid JSON on every call.
func (l Loop) admit(reply llm.Message, step int) llm.Message {
	message := llm.Message{
		Role: llm.Assistant, Text: l.Redactor.String(text.Clip(reply.Text, maxThoughtBytes)), Reasoning: l.Redactor.String(reply.Reasoning),
	}
	for i, call := range reply.Calls[:min(len(reply.Calls), maxCallsInReply)] {
		call.ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", step, i+1))
		call.Name = cmp.Or(l.Redactor.String(call.Name), "unnamed")
		call.Arguments = cmp.Or(strings.TrimSpace(call.Arguments), "{}")
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(call.Arguments), &object); err != nil || object == nil {
			call.Arguments, call.Fault = "{}", "the arguments were not a complete JSON object; send the call again"
		} else if found := l.Redactor.Find("", call.Arguments); len(found) > 0 {
			call.Arguments, call.Fault = "{}", "the arguments hold what looks like a secret ("+found[0].Rule+"), so the call was dropped; "+
				"where a test needs a credential, use an obviously fake one"
		}
		message.Calls = append(message.Calls, call)
	}
	return message
}
