package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

const (
	maxResultBytes = 16 << 10
	maxTitleLength = 160
)

// Tool is something that the model can do.
type Tool struct {
	llm.ToolSpec
	// Run returns an error only when the infrastructure fails. What the model did wrong is a Result.
	Run func(ctx context.Context, arguments string) (Result, error)
}

// Result is a tool's answer. Its first line is what the timeline shows.
type Result struct {
	Text string
	// Stop, if set, ends the loop.
	Stop *Stop
}

// Refuse returns the answer to a call that could not be done as it was asked.
func Refuse(reason string) Result { return Result{Text: "Error: " + reason} }

// MustParseSpecs reads an embedded JSON list of tool descriptions, by name.
func MustParseSpecs(list []byte) map[string]llm.ToolSpec {
	var parsed []llm.ToolSpec
	if err := json.Unmarshal(list, &parsed); err != nil {
		panic("the tool descriptions are not JSON: " + err.Error())
	}
	specs := map[string]llm.ToolSpec{}
	for _, spec := range parsed {
		specs[spec.Name] = spec
	}
	return specs
}

// NewTool returns a tool whose arguments are decoded into A, once the required ones are seen to be there.
func NewTool[A any](spec llm.ToolSpec, run func(context.Context, A) (Result, error)) Tool {
	var schema struct{ Required []string }
	_ = json.Unmarshal(spec.Parameters, &schema) // With no schema, nothing is required.
	return Tool{ToolSpec: spec, Run: func(ctx context.Context, raw string) (Result, error) {
		var given map[string]any
		var arguments A
		err := errors.Join(json.Unmarshal([]byte(raw), &given), json.Unmarshal([]byte(raw), &arguments))
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return Refuse("the argument " + mismatch.Field + " cannot be of type " + mismatch.Value), nil
		} else if err != nil {
			return Refuse(err.Error()), nil
		}
		for _, name := range schema.Required {
			if given[name] == nil {
				return Refuse(spec.Name + " needs the argument " + name), nil
			}
		}
		return run(ctx, arguments)
	}}
}

// act runs one call and adds its result to the conversation.
func (l Loop) act(ctx context.Context, state *State, call llm.Call) error {
	l.Emit(incident.Event{Kind: incident.EventToolCall, Title: call.Name, Detail: text.Clip(call.Arguments, maxResultBytes)})
	result, err := l.dispatch(ctx, call)
	if err != nil {
		return err
	}
	// Cut wide, redact, and cut again, so that no secret is split and the scan stays short.
	answer := text.Clip(l.Redactor.String(text.Clip(result.Text, 3*maxResultBytes)), maxResultBytes)
	answer = cmp.Or(strings.ToValidUTF8(answer, "\ufffd"), "(no output)")
	state.Messages = append(state.Messages, llm.Message{Role: llm.Tool, CallID: call.ID, Text: answer})
	state.Stop = result.Stop
	l.Emit(incident.Event{Kind: incident.EventToolResult, Title: text.Line(answer, maxTitleLength), Detail: answer})
	return nil
}

func (l Loop) dispatch(ctx context.Context, call llm.Call) (Result, error) {
	if call.Fault != "" {
		return Refuse(call.Fault), nil
	}
	names := make([]string, len(l.Tools))
	for i, tool := range l.Tools {
		names[i] = tool.Name
	}
	if i := slices.Index(names, call.Name); i >= 0 {
		return l.Tools[i].Run(ctx, call.Arguments)
	}
	return Refuse("there is no such tool; the tools are " + strings.Join(names, ", ")), nil
}
