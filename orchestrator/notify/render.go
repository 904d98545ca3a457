package notify

import (
	"fmt"
	"strings"

	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

var endings = map[incident.Outcome]string{
	incident.Verified:        "has a verified fix",
	incident.Unverified:      "has a fix that it could not verify",
	incident.NotReproduced:   "could not reproduce the failure",
	incident.Flaky:           "found that the failure comes and goes",
	incident.GaveUp:          "gave up",
	incident.NoProgress:      "stopped making progress",
	incident.BudgetExhausted: "reached a limit",
	incident.Blocked:         "was stopped by its rules for patches",
	incident.NotAttempted:    "did not attempt a repair",
	incident.Error:           "could not finish",
}

// marker is the comment's first line. GitHub does not show it.
func marker(record store.Record) string {
	return fmt.Sprintf("<!-- fixpoint:status %s %s -->", record.Incident.ID, record.Comment.Nonce)
}

// render returns the whole comment. The summary comes last, since one that was cut to fit may leave
// a code block open.
func render(record store.Record) string {
	in := record.Incident
	state := fmt.Sprintf("Incident `%s`", in.ID)
	if len(in.Runs) > 1 {
		state += fmt.Sprintf(", run %d", len(in.Runs))
	}
	if in.Outcome != "" {
		state += fmt.Sprintf(": `%s`", in.Outcome)
	}
	parts := []string{marker(record) + "\n**Fixpoint " + headline(in) + ".**", state}
	if in.PullRequestURL != "" {
		parts = append(parts, "Pull request: "+in.PullRequestURL)
	}
	if in.Summary != "" {
		parts = append(parts, in.Summary)
	}
	return strings.Join(parts, "\n\n")
}

func headline(in incident.Incident) string {
	switch in.Status {
	case incident.Queued:
		if in.Runs[len(in.Runs)-1].Failures > 0 {
			return "was interrupted and will try again"
		}
		return "has queued this issue"
	case incident.Running:
		return "is working on this issue"
	case incident.AwaitingApproval:
		return "is waiting for approval"
	case incident.Cancelled:
		return "was cancelled"
	default:
		return endings[in.Outcome]
	}
}
