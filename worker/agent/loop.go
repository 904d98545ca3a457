// Package agent is the reason-and-act loop: the model thinks, calls tools, and reads their results.
package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/redact"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// State is all that the loop needs in order to go on, in this process or another.
type State struct {
	Messages []llm.Message  `json:"messages"`
	Spend    incident.Spend `json:"spend"`
	Origin   llm.Origin     `json:"origin"`
	// ContextTokens is the size of the last request and its reply, which the next request repeats.
	ContextTokens int           `json:"context_tokens"`
	Elapsed       time.Duration `json:"elapsed"`
	// Stop is set once the loop has ended.
	Stop *Stop `json:"stop,omitempty"`
}

// Stop is why a loop ended.
type Stop struct {
	Outcome incident.Outcome `json:"outcome"`
	Reason  string           `json:"reason"`
}

// Loop runs one conversation.
type Loop struct {
	Model    llm.Model
	Tools    []Tool
	Budget   Budget
	Redactor redact.Redactor
	// Emit is given each thought, tool call and result.
	Emit func(incident.Event)
	// Save is called after each change to the state. Its error ends the loop.
	Save func(context.Context) error
}

// Run goes on from state until state.Stop is set. An error means that the infrastructure failed,
// and the state that was saved last is still good.
func (l Loop) Run(ctx context.Context, state *State) error {
	start := time.Now().Add(-state.Elapsed)
	timed, cancel := context.WithDeadline(ctx, start.Add(l.Budget.Time))
	defer cancel()

	for state.Stop == nil {
		var err error
		if call, waiting := state.unanswered(); waiting {
			err = l.act(timed, state, call)
		} else if state.Stop = l.Budget.exhausted(state); state.Stop == nil {
			err = l.think(timed, state)
		}
		state.Elapsed = time.Since(start)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case state.Stop == nil && timed.Err() != nil:
			state.Stop = &Stop{incident.BudgetExhausted, fmt.Sprintf("The time limit of %s (FIXPOINT_MAX_TIME) was reached.", l.Budget.Time)}
		case errors.Is(err, llm.ErrScriptEnded):
			state.Stop = &Stop{incident.GaveUp, "The scripted replies ran out."}
		case err != nil:
			return err
		case state.Stop == nil:
			state.Stop = state.stalled()
		}
		if err := l.Save(ctx); err != nil {
			return err
		}
	}
	return nil
}

// unanswered returns the first call of the model's last message that has no result yet.
func (s *State) unanswered() (llm.Call, bool) {
	answered := 0
	for i := len(s.Messages) - 1; i >= 0; i-- {
		message := s.Messages[i]
		if message.Role != llm.Tool {
			if answered < len(message.Calls) {
				return message.Calls[answered], true
			}
			break
		}
		answered++
	}
	return llm.Call{}, false
}
