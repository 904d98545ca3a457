package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/fixpoint-agent/fixpoint/internal/config"
	"github.com/fixpoint-agent/fixpoint/internal/local"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/flow"
)

type flowCommand struct {
	File        string        `arg:"" help:"The flow: a YAML file with a list of steps."`
	Command     string        `name:"run" required:"" placeholder:"CMD" help:"The command that runs the flow. It runs on this machine, in the current folder."`
	NoRepair    bool          `help:"Only run the flow and report."`
	MaxAttempts int           `default:"3" help:"Replacements to try."`
	TestTimeout time.Duration `env:"FIXPOINT_TEST_TIMEOUT" default:"45m" help:"Limit for one test command."`
	Verbose     bool          `short:"v" help:"Also print each of the model's steps."`
	replies
	config.Model `group:"Model"`
}

func (c flowCommand) Run(ctx context.Context) error {
	if strings.TrimSpace(c.Command) == "" {
		return errors.New("--run is empty: give the command that runs the flow")
	}
	model, modelErr := c.Open()
	budget, budgetErr := c.Budget()
	err := cmp.Or(modelErr, budgetErr, config.AboveZero("FIXPOINT_TEST_TIMEOUT", c.TestTimeout), config.AboveZero("--max-attempts", c.MaxAttempts))
	if err != nil {
		return err
	}
	printer := &local.Printer{To: os.Stdout, Verbose: c.Verbose}
	repair := flow.Repair{
		File: c.File, Command: c.Command, Timeout: c.TestTimeout, Secrets: config.Secrets(),
		Model: model, NoRepair: c.NoRepair, MaxAttempts: c.MaxAttempts, Budget: budget, Redactor: config.Redactor(), Emit: printer.Event,
	}
	done, err := c.attach(&repair.Model, repair.Redactor)
	if err != nil {
		return err
	}
	report, err := repair.Run(ctx)
	if err = errors.Join(err, done()); report == nil {
		return err
	}
	printFlowReport(printer, report)
	return exitFor(report.Outcome, err)
}

func printFlowReport(printer *local.Printer, report *flow.Report) {
	if report.Replies.Scripted {
		printer.Line("replies", "scripted, not from a model; the runs were real")
	}
	for _, note := range report.NotChecked {
		printer.Line("not checked", note)
	}
	if report.Question != "" {
		printer.Line("question", report.Question)
	}
	printer.Line("report", flow.Sidecar(report.File))
	if report.Outcome != incident.Error {
		printer.Line("outcome", string(report.Outcome)+": "+report.Reason)
	}
}
