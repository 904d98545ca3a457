package worker

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/workerapi"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
)

// journal carries a run's events and checkpoints to the orchestrator, in order and once each.
type journal struct {
	api   *workerapi.Client
	id    string
	fence int64
	wake  chan struct{}

	mu      sync.Mutex
	pending []incident.Event

	// sending is held for a whole request, and guards sent.
	sending sync.Mutex
	sent    int
}

func newJournal(api *workerapi.Client, lease workerapi.Lease) *journal {
	return &journal{api: api, id: lease.Incident.ID, fence: lease.Fence, wake: make(chan struct{}, 1)}
}

// Event queues an event, and never waits for the network.
func (j *journal) Event(event incident.Event) {
	j.mu.Lock()
	event.Time = time.Now().UTC()
	j.pending = append(j.pending, event)
	j.mu.Unlock()
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

func (j *journal) stage(stage incident.Stage, title string) {
	j.Event(incident.Event{Kind: incident.EventStage, Stage: stage, Title: title})
}

// Save stores the checkpoint and the events before it.
func (j *journal) Save(ctx context.Context, checkpoint *repair.Checkpoint) error {
	data, err := json.Marshal(checkpoint)
	if err != nil {
		return err
	}
	return j.send(ctx, data)
}

// stream sends events as they come, until ctx ends.
func (j *journal) stream(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-j.wake:
			_ = j.send(ctx, nil) // They stay pending, and the next Save reports the error.
		}
	}
}

func (j *journal) send(ctx context.Context, checkpoint json.RawMessage) error {
	j.sending.Lock()
	defer j.sending.Unlock()
	j.mu.Lock()
	events := slices.Clone(j.pending)
	j.mu.Unlock()
	if len(events) == 0 && checkpoint == nil {
		return nil
	}
	if err := j.api.Save(ctx, j.id, workerapi.SaveRequest{Fence: j.fence, Offset: j.sent, Events: events, Checkpoint: checkpoint}); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sent, j.pending = j.sent+len(events), j.pending[len(events):]
	return nil
}
