package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/fixpoint-agent/fixpoint/internal/config"
	"github.com/fixpoint-agent/fixpoint/pkg/workerapi"
	"github.com/fixpoint-agent/fixpoint/worker"
)

type workerCommand struct {
	Concurrency int    `env:"FIXPOINT_CONCURRENCY" default:"2" help:"Incidents to work on at a time."`
	URL         string `env:"FIXPOINT_URL" placeholder:"URL" help:"The orchestrator's address."`
	config.Repair
}

var errNoModel = errors.New("no model is configured: set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL, or one provider's key such as OPENAI_API_KEY")

func (c workerCommand) Run(ctx context.Context) error {
	_, redisErr := config.Require(config.RedisURL, "give the address of the orchestrator's Redis")
	token, tokenErr := config.Require(config.WorkerToken, "give the value that the orchestrator has")
	pipeline, pipelineErr := c.Pipeline()
	err := cmp.Or(redisErr, config.CheckURL("FIXPOINT_URL", c.URL), tokenErr, config.AboveZero("FIXPOINT_CONCURRENCY (--concurrency)", c.Concurrency), pipelineErr)
	if err != nil {
		return err
	}
	if pipeline.Model == nil {
		return errNoModel
	}
	api := workerapi.NewClient(c.URL, token)
	if err := api.Check(ctx); err != nil {
		return err
	}
	if err := c.OpenSandbox(ctx, &pipeline); err != nil {
		return err
	}
	defer func() { _ = pipeline.Sandbox.Close() }()
	queue, err := config.OpenQueue(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = queue.Close() }()

	w := worker.Worker{
		Name: workerName(), Concurrency: c.Concurrency, Queue: queue, API: api,
		Pipeline: pipeline, Logger: config.Logger(slog.LevelInfo, pipeline.Redactor),
	}
	return w.Run(ctx)
}

func workerName() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s-%d", host, os.Getpid())
}
