package agent

import (
	"regexp"
	"slices"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// The same step this many times running, or the same two in turn, is a loop that will not end.
const (
	repeats      = 4
	alternations = 3
)

// timings differ between two runs of the same command.
var timings = regexp.MustCompile(`\d+(\.\d+)? ?m?s\b|0x[0-9a-f]+|duration_ms:? [\d.]+`)

// stalled returns a Stop if the model's last steps, with their results, go round in a circle.
func (s *State) stalled() *Stop {
	if _, waiting := s.unanswered(); waiting {
		return nil
	}
	var steps []string // newest first
	step := ""
	for _, message := range slices.Backward(s.Messages) {
		if message.Role != llm.Assistant {
			step += timings.ReplaceAllString(message.Text, "")
			continue
		}
		for _, call := range message.Calls {
			step += call.Name + call.Arguments
		}
		if steps, step = append(steps, step), ""; len(steps) == 2*alternations {
			break
		}
	}
	switch {
	case cycles(steps, 1, repeats):
		return &Stop{incident.NoProgress, "The model kept repeating the same step."}
	case cycles(steps, 2, alternations):
		return &Stop{incident.NoProgress, "The model kept alternating between the same two steps."}
	}
	return nil
}

func cycles(steps []string, period, times int) bool {
	return len(steps) >= period*times && slices.Equal(steps[:period*(times-1)], steps[period:period*times])
}
