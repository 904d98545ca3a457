package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/fixpoint-agent/fixpoint/internal/config"
	"github.com/fixpoint-agent/fixpoint/internal/eval"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// dummyAppSuite stands in for a file's name. Its image is the one that `make demo` builds.
const (
	dummyAppSuite = "dummy-app"
	dummyAppImage = "fixpoint-sandbox"
)

type evalCommand struct {
	File     string   `arg:"" help:"Instances in SWE-bench's format, or 'dummy-app' for the sample shop's."`
	Out      string   `default:"eval-results" placeholder:"DIR" help:"Where to write the results, and to go on from; by default eval-results."`
	Parallel int      `default:"2" help:"Instances to work on at a time."`
	Only     []string `placeholder:"ID" help:"Run only these instances."`
	Scripted bool     `help:"Play dummy-app's scripted replies, to check the set-up without a model."`
	Verbose  bool     `short:"v" help:"Also print each stage and step."`
	config.GitHub
	config.Repair
}

func (c evalCommand) Run(ctx context.Context) error {
	instances, instancesErr := c.instances()
	pipeline, pipelineErr := c.Pipeline()
	access, accessErr := c.Access()
	endpoint, _ := c.Endpoint() // Pipeline reports its error.
	if err := cmp.Or(instancesErr, pipelineErr, accessErr, config.AboveZero("--parallel", c.Parallel)); err != nil {
		return err
	}
	if c.Scripted {
		endpoint.Model = llm.ScriptedModel
	} else if pipeline.Model == nil {
		return errNoModel
	}
	if c.File == dummyAppSuite {
		pipeline.Image = cmp.Or(pipeline.Image, dummyAppImage)
	}
	if err := c.OpenSandbox(ctx, &pipeline); err != nil {
		return err
	}
	defer func() { _ = pipeline.Sandbox.Close() }()
	run := eval.Eval{Pipeline: pipeline, Model: endpoint.Model, GitHub: access, Out: c.Out, Parallel: c.Parallel, Verbose: c.Verbose, Stdout: os.Stdout}
	summary, err := run.Run(ctx, instances)
	if summary.Instances > 0 {
		fmt.Printf("\n%v%-12s %s\n", summary, "results", c.Out)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted: run the same command again to go on")
	case err == nil && summary.Outcomes[incident.Error] > 0:
		return errNoFix
	}
	return err
}

func (c evalCommand) instances() (instances []eval.Instance, err error) {
	switch {
	case c.File == dummyAppSuite:
		instances, err = eval.DummyApp(c.Scripted)
	case c.Scripted:
		err = errors.New("--scripted is for dummy-app, the only suite that has replies")
	default:
		instances, err = eval.Load(c.File)
	}
	if err != nil {
		return nil, err
	}
	return eval.Choose(instances, c.Only)
}
