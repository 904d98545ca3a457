package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"time"

	dummyapp "github.com/fixpoint-agent/fixpoint/dummy-app"
	"github.com/fixpoint-agent/fixpoint/internal/config"
	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
	"github.com/fixpoint-agent/fixpoint/orchestrator"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/queue"
	"github.com/fixpoint-agent/fixpoint/pkg/workerapi"
	"github.com/fixpoint-agent/fixpoint/worker"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/repair"
)

// platform is the stand-in, the orchestrator and the workers. They talk over HTTP, as they do when deployed.
type platform struct {
	// url serves the stand-in's pages and Fixpoint's API.
	url, adminToken string
	shop            *githubfake.Repository
	// issues maps a scenario's id to its issue's number.
	issues map[string]int

	run     func(context.Context) error
	closers []func() error
}

func (p *platform) close() {
	for _, closer := range p.closers {
		_ = closer()
	}
}

func (d Demo) assemble(ctx context.Context, pipeline repair.Pipeline, scenarios []dummyapp.Scenario) (_ *platform, err error) {
	p := &platform{adminToken: rand.Text(), issues: map[string]int{}}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	front, frontURL, err := config.Listen(ctx, d.Listen)
	if err != nil {
		return nil, err
	}
	p.url, p.closers = frontURL, append(p.closers, front.Close)
	back, backURL, err := config.Listen(ctx, "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p.closers = append(p.closers, back.Close)
	github, scripts, err := p.seed(pipeline.DataDir, scenarios)
	if err != nil {
		return nil, err
	}
	secret, workerToken, waiting := rand.Text(), rand.Text(), queue.NewMemory()
	github.SetWebhook(githubfake.Webhook{URL: backURL + "/webhook/github", Secret: secret})
	pipeline.Redactor = pipeline.Redactor.With(secret, workerToken, p.adminToken)
	logger := config.Logger(slog.LevelWarn, pipeline.Redactor)
	server, err := orchestrator.Open(ctx, orchestrator.Config{
		DataDir: pipeline.DataDir, Queue: waiting, GitHub: github.Access(), WebhookSecret: secret,
		AdminToken: p.adminToken, WorkerToken: workerToken, Version: d.Version, Logger: logger, Redactor: pipeline.Redactor,
	})
	if err != nil {
		return nil, err
	}
	p.closers = append(p.closers, server.Close, waiting.Close, serveFront(front, github, back.Addr()))

	workers := worker.Worker{Name: "demo", Concurrency: 2, Queue: waiting, API: workerapi.NewClient(backURL, workerToken), Pipeline: pipeline, Logger: logger}
	if pipeline.Model == nil {
		workers.ModelFor = func(in incident.Incident) llm.Model { return scripts[in.Issue.Number] }
	}
	p.run = func(ctx context.Context) error {
		return workers.RunBeside(ctx, func(ctx context.Context) error { return server.Serve(ctx, back) })
	}
	return p, nil
}

// seed puts the shop and its issues on a new stand-in, and returns each issue's scripted replies.
func (p *platform) seed(dataDir string, scenarios []dummyapp.Scenario) (*githubfake.Server, map[int]llm.Script, error) {
	dir := filepath.Join(dataDir, "github")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, nil, err
	}
	github, err := githubfake.New(githubfake.Config{Dir: dir, URL: p.url, TriggerLabel: orchestrator.DefaultLabel})
	if err != nil {
		return nil, nil, err
	}
	if p.shop, err = github.CreateRepository("demo/shop", "main", dummyapp.Shop()); err != nil {
		return nil, nil, err
	}
	scripts := map[int]llm.Script{}
	for _, scenario := range scenarios {
		number := p.shop.OpenIssue(githubfake.Reporter, scenario.Title, scenario.Body).Number
		script, parseErr := llm.ParseScript(string(scenario.Replies))
		p.issues[scenario.ID], scripts[number], err = number, script, errors.Join(err, parseErr)
	}
	return github, scripts, err
}

// serveFront puts the stand-in and Fixpoint's API on one port, so that a container has one to publish.
func serveFront(listener net.Listener, github http.Handler, orchestrator net.Addr) (stop func() error) {
	mux := http.NewServeMux()
	mux.Handle("/", github)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: orchestrator.String()})
	for _, route := range []string{"/login", "/health", "/ready", "/api/incidents", "/api/incidents/"} {
		mux.Handle(route, proxy)
	}
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return server.Close
}
