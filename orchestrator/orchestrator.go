// Package orchestrator puts together the half of Fixpoint that owns the store: it takes webhooks,
// leases incidents to workers, serves the API and writes the status comment.
package orchestrator

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"github.com/fixpoint-agent/fixpoint/orchestrator/api"
	"github.com/fixpoint-agent/fixpoint/orchestrator/intake"
	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/pace"
	"github.com/fixpoint-agent/fixpoint/orchestrator/lifecycle"
	"github.com/fixpoint-agent/fixpoint/orchestrator/notify"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store/mongo"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store/sqlite"
)

// Orchestrator is one replica. Any number may share a MongoDB and a Redis.
type Orchestrator struct {
	store   store.Store
	handler http.Handler
	loops   []func(context.Context)
	log     *slog.Logger
}

// Open checks the settings and opens the store. An error is one line that names the setting at fault.
func Open(ctx context.Context, config Config) (*Orchestrator, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	client, err := config.GitHub.Client()
	if err != nil {
		return nil, err
	}
	db, err := openStore(ctx, config)
	if err != nil {
		return nil, err
	}

	// Looking three times a lease finds another replica's lease before it can expire.
	log, pacer, poll := config.Logger, pace.New(config.RetryDelay), config.Lease/3
	notifier := notify.New(notify.Config{Store: db, GitHub: client, Pacer: pacer, Claim: config.Lease, Poll: poll, Log: log})
	incidents := lifecycle.New(lifecycle.Config{
		Store: db, Queue: config.Queue, Lease: config.Lease, RetryDelay: config.RetryDelay, Poll: poll,
		Daily: config.Daily, Now: store.Now, Redactor: config.Redactor, Log: log, StatusChanged: notifier.Wake,
	})
	triggers := intake.New(intake.Config{
		Store: db, Incidents: incidents, GitHub: client, Pacer: pacer, Poll: poll,
		WebhookSecret: config.WebhookSecret, Label: config.Label, Redactor: config.Redactor, Log: log,
	})
	handler := api.New(api.Config{
		Intake: triggers, Incidents: incidents, Store: db, Queue: config.Queue, GitHub: config.GitHub,
		AdminToken: config.AdminToken, WorkerToken: config.WorkerToken, Version: config.Version, Log: log,
	})
	loops := []func(context.Context){triggers.Run, incidents.Run, notifier.Run}
	return &Orchestrator{store: db, handler: handler, loops: loops, log: log}, nil
}

func openStore(ctx context.Context, config Config) (store.Store, error) {
	if config.MongoURL != "" {
		db, err := mongo.Open(ctx, config.MongoURL)
		if err != nil {
			return nil, fmt.Errorf("MONGO_URL: %w", err)
		}
		return db, nil
	}
	db, err := sqlite.Open(ctx, config.DataDir)
	if err != nil {
		return nil, fmt.Errorf("FIXPOINT_DATA_DIR: %w", err)
	}
	return db, nil
}

// Serve answers requests and does the background work until ctx ends. It then lets the requests
// under way finish, and returns nil. Workers in the same process should be stopped first, so that
// they can still hand their runs back.
func (o *Orchestrator) Serve(ctx context.Context, listener net.Listener) error {
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, loop := range o.loops {
		loops.Go(func() { loop(ctx) })
	}
	o.log.Info("listening", "address", listener.Addr().String())
	return api.Serve(ctx, listener, o.handler, o.log)
}

// Close closes the store. Call it once Serve has returned.
func (o *Orchestrator) Close() error { return o.store.Close() }
