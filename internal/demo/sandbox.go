package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	dummyapp "github.com/fixpoint-agent/fixpoint/dummy-app"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

// localImage is what `make demo` builds from deploy/sandbox.
const localImage = "fixpoint-sandbox"

// chooseSandbox gives the pipeline the first sandbox that has, with no download, the toolchain of
// some scenario, and returns those scenarios.
func (d Demo) chooseSandbox(ctx context.Context, pipeline *repair.Pipeline) ([]dummyapp.Scenario, error) {
	all, err := dummyapp.Scenarios()
	if err != nil {
		return nil, err
	}
	pipeline.Image = cmp.Or(pipeline.Image, localImage)
	kinds := []string{sandbox.Docker, sandbox.Bubblewrap}
	if d.Settings.Sandbox != "" {
		kinds = []string{d.Settings.Sandbox}
	}
	var reasons []error
	for _, d.Settings.Sandbox = range kinds {
		if err := d.Settings.OpenSandbox(ctx, pipeline); err != nil {
			reasons = append(reasons, err)
			continue
		}
		playable, err := probe(ctx, *pipeline, all)
		if err == nil {
			if len(playable) < len(all) {
				d.say("%d of %d scenarios are left out, because the sandbox lacks their toolchain.", len(all)-len(playable), len(all))
			}
			return playable, nil
		}
		reasons = append(reasons, fmt.Errorf("%s: %w", d.Settings.Sandbox, err), pipeline.Sandbox.Close())
	}
	return nil, fmt.Errorf("no sandbox can run the demo; `make demo` sets one up.\n%w", errors.Join(reasons...))
}

func probe(ctx context.Context, pipeline repair.Pipeline, scenarios []dummyapp.Scenario) ([]dummyapp.Scenario, error) {
	if present, err := pipeline.Sandbox.HasImage(ctx, pipeline.Image); err != nil || !present {
		return nil, cmp.Or(err, fmt.Errorf("the engine has no image %s", pipeline.Image))
	}
	empty, err := os.MkdirTemp(pipeline.DataDir, "probe")
	if err != nil {
		return nil, err
	}
	session, err := pipeline.Sandbox.Start(ctx, sandbox.Spec{Image: pipeline.Image, Tree: empty})
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()
	works := map[string]bool{}
	for _, scenario := range scenarios {
		if _, tried := works[scenario.Requires]; !tried {
			result, err := session.Run(ctx, sandbox.Command{Script: scenario.Requires, Timeout: time.Minute})
			if err != nil {
				return nil, err
			}
			works[scenario.Requires] = result.ExitCode == 0
		}
	}
	playable := slices.DeleteFunc(slices.Clone(scenarios), func(s dummyapp.Scenario) bool { return !works[s.Requires] })
	if len(playable) == 0 {
		return nil, errors.New("it has none of PHP, Node and Python with pytest")
	}
	return playable, nil
}
