package agent

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

const (
	// The same step this many times running, or the same two in turn, is a loop that will not end.
	repeats      = 4
	alternations = 3
	// maxIdle is how often running a model may answer with no call that can be run.
	maxIdle = 4
	// The model is told when lastSteps are left, if it has had minStepsBeforeNotice to lose count in.
	lastSteps            = 3
	minStepsBeforeNotice = 6
)

// timings differ between two runs of the same command.
var timings = regexp.MustCompile(`\d+(\.\d+)? ?m?s\b|0x[0-9a-f]+|duration_ms:? [\d.]+`)

// review looks at a step that is complete. It returns a Stop if the run is getting nowhere, and
// warns the model shortly before that, or the limit of steps, would end it.
func (l Loop) review(state *State) *Stop {
	step := state.Messages[state.stepsBack(1):]
	state.Recent = append([]string{digest(step)}, state.Recent[:min(len(state.Recent), 2*alternations-1)]...)
	if state.Idle++; slices.ContainsFunc(step[0].Calls, func(call llm.Call) bool { return call.Fault == "" }) {
		state.Idle = 0
	}
	// The last message has not been sent yet, so adding to it keeps the provider's cache.
	last := &step[len(step)-1]
	switch {
	case state.Idle >= maxIdle:
		return &Stop{incident.NoProgress, fmt.Sprintf("%d replies running held no tool call that could be run. "+
			"Check that the model and its server support tools, and that LLM_MAX_REPLY_TOKENS leaves room for one.", maxIdle)}
	case cycles(state.Recent, 1, repeats):
		return &Stop{incident.NoProgress, "The model kept repeating the same step."}
	case cycles(state.Recent, 2, alternations):
		return &Stop{incident.NoProgress, "The model kept alternating between the same two steps."}
	case cycles(state.Recent, 1, repeats-1):
		last.Text += "\n\n" + note("repeating", repeats-1)
	case l.Budget.Steps-l.Budget.Spent.Steps-state.Spend.Steps == lastSteps && state.Spend.Steps >= minStepsBeforeNotice:
		last.Text += "\n\n" + note("last_steps", lastSteps)
	}
	return nil
}

// digest stands for a step's calls and results, which trimming may yet change.
func digest(step []llm.Message) string {
	hash := sha256.New()
	for _, call := range step[0].Calls {
		var arguments any
		_ = json.Unmarshal([]byte(call.Arguments), &arguments) // Decoded, so that spacing and order make no difference.
		_, _ = fmt.Fprintln(hash, call.Name, arguments)
	}
	for _, result := range step[1:] {
		_, _ = fmt.Fprintln(hash, timings.ReplaceAllString(result.Text, ""))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

func cycles(steps []string, period, times int) bool {
	return len(steps) >= period*times && slices.Equal(steps[:period*(times-1)], steps[period:period*times])
}
