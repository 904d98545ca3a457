package lifecycle

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/clip"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/workerapi"
)

const (
	maxNameBytes   = 200
	maxCauseBytes  = 4 << 10
	maxReportBytes = workerapi.MaxCheckpointBytes
	// maxSummaryBytes leaves room for the rest of the status comment.
	maxSummaryBytes = github.MaxBodyLength - 2048
)

// The status comment shows the pull request's address as it is, so it may hold no Markdown.
var plainURL = regexp.MustCompile(`^https?://[\w.:/%~+\[\]-]{1,1000}$`)

// Lease gives a queued incident to a worker. The caller adds the GitHub credentials.
func (m *Manager) Lease(ctx context.Context, id string, request workerapi.LeaseRequest) (workerapi.Lease, error) {
	if request.Worker == "" || request.Nonce == "" || len(request.Nonce) > maxNameBytes {
		return workerapi.Lease{}, fmt.Errorf("%w: a lease needs a worker and a short nonce", ErrInvalid)
	}
	record, err := m.update(ctx, id, func(c *change) error {
		switch {
		case c.Incident.Status == incident.Running && c.Lease.Nonce == request.Nonce:
			// The reply was lost, so the same lease is given again.
		case c.Incident.Status != incident.Queued:
			return refusal(*c.Record)
		case c.now.Before(c.Deadline):
			return fmt.Errorf("%w: the next try is not due until %s", ErrRefused, c.Deadline.Format(time.RFC3339))
		default:
			c.Lease = store.Lease{Fence: c.Lease.Fence + 1, Nonce: request.Nonce}
			run := c.run()
			run.Worker = clip.Bytes(request.Worker, maxNameBytes)
			if run.StartedAt.IsZero() {
				run.StartedAt = c.now
			}
			c.move(incident.Running, "Started on worker "+run.Worker, "")
		}
		c.Deadline = c.now.Add(m.config.Lease)
		return nil
	})
	if err != nil {
		return workerapi.Lease{}, err
	}
	checkpoint, err := m.store.Checkpoint(ctx, id)
	return workerapi.Lease{Incident: record.Incident, Fence: record.Lease.Fence, TTL: m.config.Lease, Checkpoint: checkpoint}, err
}

// Renew extends a lease, even an overdue one that the reconciler has not yet taken back.
func (m *Manager) Renew(ctx context.Context, id string, request workerapi.RenewRequest) error {
	_, err := m.update(ctx, id, func(c *change) error {
		if err := checkFence(*c.Record, request.Fence); err != nil {
			return err
		}
		c.Deadline = c.now.Add(m.config.Lease)
		return nil
	})
	return err
}

// Finish ends the run with the worker's result.
func (m *Manager) Finish(ctx context.Context, id string, request workerapi.FinishRequest) error {
	if err := checkResult(request); err != nil {
		return err
	}
	_, err := m.update(ctx, id, func(c *change) error {
		if c.Finished != 0 && c.Finished == request.Fence {
			return store.ErrUnchanged
		}
		if err := checkFence(*c.Record, request.Fence); err != nil {
			return err
		}
		// Nothing reads the report until the record names its fence.
		if err := m.store.PutReport(ctx, id, request.Fence, request.Report); err != nil {
			return err
		}
		c.Finished, c.Report = request.Fence, request.Fence
		c.Incident.Summary = clip.Lines(request.Summary, maxSummaryBytes)
		c.Incident.PullRequestURL = request.PullRequestURL
		c.spent(request.Spend)
		c.endRun(request.Outcome.Status(), request.Outcome, "Finished: "+string(request.Outcome), request.PullRequestURL)
		return nil
	})
	return err
}

func checkResult(request workerapi.FinishRequest) error {
	report := request.Report
	switch {
	case !request.Outcome.Valid():
		return fmt.Errorf("%w: unknown outcome", ErrInvalid)
	case request.PullRequestURL != "" && !plainURL.MatchString(request.PullRequestURL):
		return fmt.Errorf("%w: pull_request_url is not a plain http or https address", ErrInvalid)
	case len(report.Markdown)+len(report.Repair)+len(report.Patch) > maxReportBytes:
		return fmt.Errorf("%w: a report may have %d bytes", ErrTooLarge, maxReportBytes)
	}
	return nil
}

// Release takes a run back from its worker. With a cause, that counts as a failure.
func (m *Manager) Release(ctx context.Context, id string, request workerapi.ReleaseRequest) error {
	// The first cut only bounds the redactor's work; the second falls where no secret can be split.
	cause := clip.Bytes(m.config.Redactor.String(clip.Bytes(request.Cause, maxDetailBytes)), maxCauseBytes)
	_, err := m.update(ctx, id, func(c *change) error {
		if c.Released != 0 && c.Released == request.Fence {
			return store.ErrUnchanged
		}
		if err := checkFence(*c.Record, request.Fence); err != nil {
			return err
		}
		c.Released = request.Fence
		c.spent(request.Spend)
		if cause == "" {
			c.requeue("Handed back by worker " + c.run().Worker)
		} else {
			c.fail(cause, m.config.RetryDelay)
		}
		return nil
	})
	return err
}
