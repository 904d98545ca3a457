// Package flow repairs a YAML test flow one step at a time, with the user's own runner as the judge.
package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/redact"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/agent"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/report"
)

// Repair is one repair of one flow file.
type Repair struct {
	File string
	// Command runs the flow, on the host and in the current folder. Timeout bounds one run of it.
	Command string
	Timeout time.Duration
	// Secrets names the environment variables that the command does not get unless it asks for them.
	Secrets []string

	// With no Model, or with NoRepair, the flow is run once and left alone.
	Model       llm.Model
	NoRepair    bool
	MaxAttempts int
	Budget      agent.Budget
	Redactor    redact.Redactor
	Emit        func(incident.Event)
}

type run struct {
	Repair
	files  *files
	report Report

	// best is the original with the replacements that got it further, and failed is how best fails.
	original, best *document
	failed         Result
	tried          []*document
	// refusal is why the guard last refused a step.
	refusal error
	// stale is set once the runner has reported a step that the file no longer had.
	stale bool
}

// Run repairs the flow and writes the sidecar. The flow file changes only if the outcome is verified.
// The report is nil if the repair could not begin.
func (p Repair) Run(ctx context.Context) (*Report, error) {
	files, err := openFiles(p.File)
	if err != nil {
		return nil, err
	}
	defer func() { _ = files.lock.Close() }()
	r := &run{Repair: p, files: files}
	if err := r.open(); err != nil {
		return nil, err
	}

	start := time.Now()
	stop, err := r.reproduce(ctx)
	if err == nil && stop == nil {
		stop, err = r.converse(ctx)
	}
	if err == nil && stop.Outcome == incident.Verified {
		if err = r.put(r.best); err == nil {
			r.report.Trial = nil
		}
	}
	if err != nil {
		stop = &agent.Stop{Outcome: incident.Error, Reason: err.Error()}
	}
	r.report.Outcome, r.report.Reason = stop.Outcome, r.Redactor.String(stop.Reason)
	r.report.Seconds, r.report.EndedAt = report.Seconds(time.Since(start)), time.Now().UTC()
	if r.report.Trial != nil {
		// The sidecar has the only copy of the original, and is not written over.
		return &r.report, fmt.Errorf("%w. The text from before the repair is trial.original in %s", err, Sidecar(r.File))
	}
	return &r.report, errors.Join(err, files.save(&r.report))
}

// open reads the flow, and finds out before any run or token whether the files can be written.
func (r *run) open() error {
	source, restored, err := r.files.load()
	if err != nil {
		return err
	}
	if restored {
		r.announce(incident.StageCheckout, "Restored "+r.File+", which a killed repair had left changed")
	}
	if r.original, err = parseDocument(source); err != nil {
		return fmt.Errorf("%s is not a flow: %w", r.File, err)
	}
	if r.repairing() {
		if err := r.files.writable(); err != nil {
			return err
		}
	}
	r.best, r.Redactor = r.original, r.Redactor.With(secretsOf(r.original)...)
	r.report = Report{
		Outcome: incident.Error, Reason: "The repair has not finished.", Attempts: []Attempt{}, File: r.File, Command: r.Redactor.String(r.Command),
	}
	r.announce(incident.StageCheckout, r.File+", "+text.Count(len(r.original.steps), "step"))
	return r.files.save(&r.report)
}

func (r *run) repairing() bool { return r.Model != nil && !r.NoRepair }

// reproduce runs the flow as it is. It returns a Stop unless there is a steady failure to repair.
func (r *run) reproduce(ctx context.Context) (*agent.Stop, error) {
	passed, err := r.runOriginal(ctx, "")
	switch {
	case err != nil:
		return nil, err
	case passed:
		return stopFor(incident.NotReproduced, "The flow passes, so there is nothing to repair."), nil
	case r.NoRepair:
		return stopFor(incident.NotAttempted, "The flow fails, and no repair was asked for."), nil
	case r.Model == nil:
		return stopFor(incident.NotAttempted, "The flow fails, and no model is configured: set LLM_BASE_URL and LLM_MODEL, or a provider's key."), nil
	}
	passed, err = r.runOriginal(ctx, " on a repeat")
	switch failure := r.failed.Failure; {
	case err != nil:
		return nil, err
	case passed:
		return stopFor(incident.Flaky, "The flow failed and then passed, with no change to it."), nil
	case unreachable.MatchString(failure.Message) && (failure.Step == nil || !replaceable(r.original.steps[*failure.Step])):
		return stopFor(incident.NotAttempted, "The application does not answer, which no step can put right: start it and run again."), nil
	case !slices.ContainsFunc(r.original.steps, replaceable):
		return stopFor(incident.NotAttempted, "Every step is an assertion or runs a command, so none may be changed."), nil
	}
	return nil, nil
}

func (r *run) runOriginal(ctx context.Context, when string) (passed bool, err error) {
	result, err := r.runWith(ctx, r.original)
	if err != nil {
		return false, err
	}
	r.report.Reproduction = append(r.report.Reproduction, result)
	if result.Failure == nil {
		r.announce(incident.StageReproduce, "Passes"+when)
		return true, nil
	}
	r.failed = result
	r.announce(incident.StageReproduce, fmt.Sprintf("Fails%s, %s", when, result.Failure))
	return false, nil
}

// runWith runs the command with doc in the flow file, which holds the original before and after.
func (r *run) runWith(ctx context.Context, doc *document) (Result, error) {
	if err := r.put(doc); err != nil {
		return Result{}, err
	}
	result, err := r.execute(ctx, doc)
	if err := r.files.expect(doc.source); err != nil {
		return result, err
	}
	return result, errors.Join(err, r.restore())
}

// put writes doc over the original, once the sidecar has a copy of that on disk.
func (r *run) put(doc *document) error {
	if err := r.files.expect(r.original.source); err != nil || doc == r.original {
		return err
	}
	r.report.Trial = &trial{Original: r.original.source, Candidate: digest(doc.source)}
	if err := r.files.save(&r.report); err != nil {
		r.report.Trial = nil
		return err
	}
	if err := r.files.write(doc.source); err != nil {
		return errors.Join(err, r.restore())
	}
	return nil
}

func (r *run) restore() error {
	if r.report.Trial == nil {
		return nil
	}
	if err := r.files.write(r.original.source); err != nil {
		return err
	}
	r.report.Trial = nil
	return r.files.save(&r.report)
}

func (r *run) announce(stage incident.Stage, title string) {
	r.Emit(incident.Event{Kind: incident.EventStage, Stage: stage, Title: r.Redactor.String(title)})
}

func stopFor(outcome incident.Outcome, reason string) *agent.Stop {
	return &agent.Stop{Outcome: outcome, Reason: reason}
}
