// Package eval runs SWE-bench-format instances through the repair pipeline, and scores the patches.
package eval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/fixpoint-agent/fixpoint/internal/local"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
)

// Eval is one model's run over some instances.
type Eval struct {
	Pipeline repair.Pipeline
	// Model names the model in the results.
	Model  string
	GitHub github.Access
	// Out is the folder for the results. A run on a folder that has some goes on from them.
	Out      string
	Parallel int
	// Verbose prints each instance's stages and steps.
	Verbose bool
	Stdout  io.Writer
}

// Run works on the instances that have no result yet or ended in an error, and writes the predictions
// and the summary. It does so also when it is cut short, and then returns why.
func (e Eval) Run(ctx context.Context, instances []Instance) (Summary, error) {
	release, err := e.claim()
	if err != nil {
		return Summary{}, err
	}
	defer release()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	e.Pipeline.Model = watchedModel{e.Pipeline.Model, abort}

	results, progress := make([]Result, len(instances)), &progress{printer: &local.Printer{To: e.Stdout}, total: len(instances)}
	var group errgroup.Group
	group.SetLimit(e.Parallel)
	for i, in := range instances {
		if readJSON(e.path(in, resultFile), &results[i]) == nil && results[i].Outcome != incident.Error {
			progress.done(results[i], " (from an earlier run)")
			continue
		}
		group.Go(func() error {
			if ctx.Err() != nil {
				return nil
			}
			progress.printer.Line("started", in.ID)
			result := e.attempt(ctx, in)
			if ctx.Err() != nil {
				return nil // It goes on from its checkpoint next time.
			}
			results[i] = result
			progress.done(result, "")
			if err := writeJSON(e.path(in, resultFile), result); err != nil {
				abort(err)
			}
			return nil
		})
	}
	_ = group.Wait() // Errors go to abort.
	summary := summarise(e.Model, instances, results)
	return summary, errors.Join(context.Cause(ctx), e.writePredictions(instances, results), writeJSON(filepath.Join(e.Out, "summary.json"), summary))
}

// claim keeps two runs, and the results of two models, out of one folder.
func (e Eval) claim() (release func(), err error) {
	if err := os.MkdirAll(e.Out, 0o755); err != nil {
		return nil, err
	}
	file := filepath.Join(e.Out, "model")
	lock := flock.New(file)
	if locked, err := lock.TryLock(); !locked {
		return nil, errors.Join(fmt.Errorf("another eval is writing to %s", e.Out), err)
	}
	release = func() { _ = lock.Close() }
	earlier, err := os.ReadFile(file)
	if len(earlier) > 0 && string(earlier) != e.Model {
		err = fmt.Errorf("%s holds the results of %s: give another --out for %s", e.Out, earlier, e.Model)
	} else if err == nil {
		err = os.WriteFile(file, []byte(e.Model), 0o644)
	}
	if err != nil {
		release()
	}
	return release, err
}

// watchedModel ends the whole run on an answer that every instance would get, such as to a wrong key.
type watchedModel struct {
	llm.Model
	abort context.CancelCauseFunc
}

func (m watchedModel) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	reply, err := m.Model.Complete(ctx, request)
	if rejection, ok := errors.AsType[*llm.Rejection](err); ok && rejection.Settings {
		m.abort(err)
	}
	return reply, err
}

type progress struct {
	printer *local.Printer
	total   int

	mu    sync.Mutex
	count int
}

func (p *progress) done(result Result, remark string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count++
	p.printer.Line(fmt.Sprintf("[%d/%d]", p.count, p.total), result.String()+remark)
}
