package lifecycle

import (
	"fmt"
	"time"

	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/schedule"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

// MaxFailures is how many of a run's leases may fail before the incident does.
const MaxFailures = 3

// change is a record on its way to the store. Its methods are the steps that rules are made of.
type change struct {
	*store.Record
	checkpoint *store.CheckpointChange
	now        time.Time
	events     []incident.Event
	// moved is set by a new status, and offer when a worker could take the incident now.
	moved, offer bool
}

func (c *change) run() *incident.Run { return &c.Incident.Runs[len(c.Incident.Runs)-1] }

func (c *change) addEvent(event incident.Event) {
	event.Seq = lastSeq(*c.Record) + int64(len(c.events)) + 1
	event.Run = c.run().Number
	c.events = append(c.events, event)
	c.Incident.UpdatedAt = c.now
}

func lastSeq(record store.Record) int64 {
	if len(record.Tail) == 0 {
		return 0
	}
	return record.Tail[len(record.Tail)-1].Seq
}

// move sets the status, says so on the timeline, and marks the status comment as out of date.
func (c *change) move(status incident.Status, title, detail string) {
	c.Incident.Status, c.Deadline, c.moved = status, time.Time{}, true
	c.addEvent(incident.Event{Time: c.now, Kind: incident.EventStatus, Title: title, Detail: detail})
	// A time that is already set is a writer's claim or a wait for GitHub, and stands.
	if c.Incident.Issue != nil && c.Comment.DueAt.IsZero() {
		c.Comment.DueAt = c.now
	}
}

func (c *change) startRun(title string) {
	c.Incident.Runs = append(c.Incident.Runs, incident.Run{Number: len(c.Incident.Runs) + 1, QueuedAt: c.now})
	c.Incident.Outcome, c.Incident.Summary, c.Report = "", "", 0
	c.requeue(title)
}

func (c *change) requeue(title string) {
	c.move(incident.Queued, title, "")
	c.offer = true
}

func (c *change) endRun(status incident.Status, outcome incident.Outcome, title, detail string) {
	c.run().Outcome, c.run().EndedAt = outcome, c.now
	c.Incident.Outcome = outcome
	*c.checkpoint = store.CheckpointChange{Replace: true}
	c.move(status, title, detail)
}

// fail counts a failed lease, and either delays the run's next one or gives up.
func (c *change) fail(cause string, firstDelay time.Duration) {
	c.run().Failures++
	if failures := c.run().Failures; failures < MaxFailures {
		delay := schedule.Backoff(firstDelay, failures)
		c.move(incident.Queued, fmt.Sprintf("Try %d of %d failed; the next starts in %s", failures, MaxFailures, delay), cause)
		c.Deadline = c.now.Add(delay)
		return
	}
	c.Incident.Summary = fmt.Sprintf("The run was tried %d times and could not finish. The last cause:\n\n%s\n\n"+
		"**Next step:** whoever runs Fixpoint should mend that cause; the worker's log has more. "+
		"Then remove the label and add it again, or retry the incident.", MaxFailures, github.Block("text", cause))
	c.endRun(incident.Failed, incident.Error, fmt.Sprintf("Failed after %d tries", MaxFailures), cause)
}

// spent raises the run's spend to total. It never lowers it: a worker that resumed from a
// checkpoint does not know of the calls made after it, and those were paid for too.
func (c *change) spent(total incident.Spend) {
	if known := c.run().Spend; total.Tokens() < known.Tokens() || total.Steps < known.Steps {
		return
	}
	c.run().Spend = total
	c.Incident.Spend = incident.Spend{}
	for _, run := range c.Incident.Runs {
		c.Incident.Spend = c.Incident.Spend.Plus(run.Spend)
	}
}

// checkFence refuses anyone but the holder of the current lease.
func checkFence(record store.Record, fence int64) error {
	if record.Incident.Status != incident.Running {
		return refusal(record)
	}
	if record.Lease.Fence != fence {
		return fmt.Errorf("%w: fence %d is not the current one", ErrRefused, fence)
	}
	return nil
}

func refusal(record store.Record) error {
	return fmt.Errorf("%w: the incident is %s", ErrRefused, record.Incident.Status)
}
