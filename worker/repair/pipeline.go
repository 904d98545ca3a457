// Package repair is the pipeline that takes a repository and an incident to a proved patch.
// It knows no queue and no GitHub.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/redact"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/agent"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph"
	"github.com/fixpoint-agent/fixpoint/worker/environment"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/proof"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
	"github.com/fixpoint-agent/fixpoint/worker/testrun"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// Pipeline is what the operator provides for every repair.
type Pipeline struct {
	DataDir string
	Sandbox sandbox.Driver
	// Image is for repositories that name none.
	Image       string
	Environment environment.Settings
	// Model is nil when none is configured. The tests are then run and nothing is repaired.
	Model    llm.Model
	Budget   agent.Budget
	Timeouts Timeouts
	Redactor redact.Redactor
}

// Timeouts bound each command of the model's, each test command, and the search for hunks that no
// test needs.
type Timeouts struct{ Command, Test, Necessity time.Duration }

// Task is one incident as the pipeline sees it. With no text, the failing tests are the incident.
type Task struct {
	Title, Body string
	// Test replaces the repository's test commands.
	Test     string
	NoRepair bool
	// Context is a saved context pack to use in place of the code graph's.
	Context *codegraph.Pack
}

// Journal is told what happens. Event may be called from several goroutines.
type Journal interface {
	Event(incident.Event)
	// Save stores the checkpoint. Its error ends the run.
	Save(context.Context, *Checkpoint) error
}

// run is one process's share of a repair.
type run struct {
	Pipeline
	*Checkpoint
	task    Task
	failure failure.Failure
	repo    *workspace.Repo
	journal Journal

	plan   project.Plan
	env    *environment.Environment
	prover *proof.Prover

	// These are got ready in the background.
	background sync.WaitGroup
	baseline   *future[*testrun.Results]
	index      *future[*codegraph.Index]
	// box is the model's own sandbox. No proof ever runs in it.
	box *future[*environment.Box]
}

// unfixable is a fault in the repository's or the operator's settings, which a retry would meet again.
type unfixable struct{ error }

// Run goes on from a checkpoint, which may be new, until its report has an outcome. An error means
// that the infrastructure failed, and that a later Run may succeed.
func (p Pipeline) Run(ctx context.Context, repo *workspace.Repo, task Task, checkpoint *Checkpoint, journal Journal) error {
	if err := checkpoint.attach(ctx, repo); err != nil || checkpoint.Report.Outcome != "" {
		return err
	}
	task.Title, task.Body = p.Redactor.String(task.Title), p.Redactor.String(task.Body)
	r := &run{Pipeline: p, Checkpoint: checkpoint, task: task, repo: repo, journal: journal}
	r.failure = failure.Parse(task.Title + "\n" + task.Body)

	err := r.stages(ctx)
	_, rejected := errors.AsType[*llm.Rejection](err)
	if _, settings := errors.AsType[unfixable](err); settings || rejected {
		r.end(incident.Error, p.Redactor.String(err.Error()))
	} else if err != nil {
		return err
	}
	return r.save(ctx)
}

func (r *run) stages(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer func() {
		stop()
		r.background.Wait()
		if r.box != nil && r.box.err == nil {
			r.box.value.Close()
		}
		if r.env != nil {
			r.env.Close()
		}
	}()
	r.index = inBackground(r, func() (*codegraph.Index, error) {
		return OpenIndex(ctx, r.DataDir, codegraph.Source{GitDir: r.repo.GitDir(), Tree: r.repo.TreeID, History: r.repo.Base})
	})
	for _, stage := range []struct {
		name incident.Stage
		run  func(context.Context) error
	}{
		{incident.StageEnvironment, r.prepare},
		{incident.StageReproduce, r.reproduce},
		{incident.StageLocate, r.locate},
		{incident.StageRepair, r.repair},
	} {
		start := time.Now()
		err := stage.run(ctx)
		r.Report.AddTime(stage.name, time.Since(start))
		if err != nil || r.Report.Outcome != "" {
			return err
		}
	}
	return nil
}

// prepare reads the repository's settings, installs its dependencies and starts the base's tests.
func (r *run) prepare(ctx context.Context) (err error) {
	if r.plan, err = project.Load(ctx, r.repo, project.Overrides{Test: r.task.Test, Image: r.Image}); err != nil {
		return cmp.Or[error](ctx.Err(), unfixable{err})
	}
	r.Report.Sandbox, r.Report.Commands = r.Sandbox.Name(), r.plan.Tests
	if r.Sandbox.Name() == sandbox.Docker {
		if r.plan.Image == "" {
			return unfixable{fmt.Errorf("no one image suits this repository: name one as `image:` in %s, or set FIXPOINT_IMAGE", project.ConfigFile)}
		}
		r.Report.Sandbox += " " + r.plan.Image
	}
	cache := environment.Cache{
		Dir: filepath.Join(r.DataDir, "environments"), Driver: r.Sandbox, Settings: r.Environment, Redactor: r.Redactor,
	}
	env, err := cache.Get(ctx, r.repo, r.plan)
	if err != nil {
		return err
	}
	r.env = env
	dependencies := "nothing to install"
	if env.Installed {
		dependencies = "dependencies installed"
	} else if len(r.plan.Setups) > 0 {
		dependencies = "dependencies from the cache"
	}
	r.announce(incident.StageEnvironment, fmt.Sprintf("%s, %s, %s", r.Report.Sandbox, dependencies, text.Count(len(r.plan.Tests), "test command")), "")

	r.prover = &proof.Prover{
		Repo: r.repo, Environment: env, NecessityBudget: r.Timeouts.Necessity,
		Runner:   testrun.New(ctx, r.repo, r.plan.Tests, r.Timeouts.Test, r.Redactor),
		Progress: func(line string) { r.announce(incident.StageProof, line, "") },
	}
	r.baseline = inBackground(r, func() (*testrun.Results, error) { return r.runBaseline(ctx) })
	if patch := r.Patch; r.repairing() {
		r.box = inBackground(r, func() (*environment.Box, error) { return env.Open(ctx, patch) })
	}
	return nil
}

func (r *run) repairing() bool { return r.Model != nil && !r.task.NoRepair }

// announce puts one line about a stage on the timeline.
func (r *run) announce(stage incident.Stage, title, detail string) {
	event := incident.Event{Kind: incident.EventStage, Stage: stage, Title: r.Redactor.String(title), Detail: r.Redactor.String(detail)}
	if stage == incident.StageProof {
		event.Attempt = len(r.Report.Attempts) + 1
	}
	r.journal.Event(event)
}

func (r *run) end(outcome incident.Outcome, reason string) {
	r.Report.Outcome, r.Report.Reason, r.Report.EndedAt = outcome, reason, time.Now().UTC()
}

func (r *run) save(ctx context.Context) error {
	r.Report.Spend, r.Report.Replies = r.Agent.Spend, r.Agent.Origin
	return r.journal.Save(ctx, r.Checkpoint)
}
