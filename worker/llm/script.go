package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// ScriptedModel is the name by which a server that plays scripted replies owns up to it.
const ScriptedModel = "scripted"

// ErrScriptEnded means that a run asked for more replies than its script has.
var ErrScriptEnded = errors.New("the scripted replies ran out")

// Script is a Model that plays saved replies, whatever the tools answered.
type Script []Message

// savedReply is one line of a replies file.
type savedReply struct {
	Text      string      `json:"text,omitempty"`
	ToolCalls []savedCall `json:"tool_calls,omitempty"`
	CutOff    bool        `json:"cut_off,omitempty"`
}

type savedCall struct {
	Name string `json:"name"`
	// Arguments is an object, or a string that holds what the model wrote in place of one.
	Arguments json.RawMessage `json:"arguments"`
}

// ParseScript reads a replies file: JSON objects, one after another.
func ParseScript(content string) (Script, error) {
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.DisallowUnknownFields()
	var script Script
	for {
		start := len(content) - len(strings.TrimLeft(content[decoder.InputOffset():], " \t\r\n"))
		var saved savedReply
		if err := decoder.Decode(&saved); errors.Is(err, io.EOF) && len(script) > 0 {
			return script, nil
		} else if err != nil {
			return nil, fmt.Errorf(`line %d is not a reply like {"text": ..., "tool_calls": [{"name": ..., "arguments": {...}}]}: %w`,
				strings.Count(content[:start], "\n")+1, err)
		}
		message := Message{Role: Assistant, Text: saved.Text, CutOff: saved.CutOff}
		for _, call := range saved.ToolCalls {
			arguments := string(call.Arguments)
			_ = json.Unmarshal(call.Arguments, &arguments) // Only a string changes it.
			message.Calls = append(message.Calls, Call{Name: call.Name, Arguments: arguments})
		}
		script = append(script, message)
	}
}

// Complete returns the reply whose turn it is. It keeps no state, so a resumed run goes on where it was.
func (s Script) Complete(_ context.Context, request Request) (Reply, error) {
	turn := 0
	for _, message := range request.Messages {
		if message.Role == Assistant {
			turn++
		}
	}
	if turn >= len(s) {
		return Reply{}, ErrScriptEnded
	}
	return Reply{Message: s[turn], Origin: Origin{Scripted: true}}, nil
}

// Recorder is a Model that also writes each reply in the form that ParseScript reads.
type Recorder struct {
	Model Model
	To    io.Writer
	// Redact masks the secrets in a text.
	Redact func(string) string
}

// Complete asks the model and records its reply.
func (r Recorder) Complete(ctx context.Context, request Request) (Reply, error) {
	reply, err := r.Model.Complete(ctx, request)
	if err != nil {
		return reply, err
	}
	saved := savedReply{Text: r.Redact(reply.Message.Text), CutOff: reply.Message.CutOff}
	for _, call := range reply.Message.Calls {
		arguments := []byte(r.Redact(call.Arguments))
		if !json.Valid(arguments) || arguments[0] == '"' {
			arguments, _ = json.Marshal(string(arguments))
		}
		saved.ToolCalls = append(saved.ToolCalls, savedCall{Name: call.Name, Arguments: arguments})
	}
	encoder := json.NewEncoder(r.To)
	encoder.SetEscapeHTML(false)
	return reply, encoder.Encode(saved)
}
