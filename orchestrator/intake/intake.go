// Package intake turns events into incidents, in two steps. It stores a trigger before the sender is
// answered, since GitHub never delivers again by itself, and afterwards asks who sent it.
package intake

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	gogithub "github.com/google/go-github/v62/github"

	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/pace"
	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/schedule"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/redact"
)

// Store holds triggers until they are decided.
type Store interface {
	store.Triggers
	schedule.Source
}

// Admitter makes an incident of an authorised trigger. It must be safe to repeat.
type Admitter interface {
	Admit(ctx context.Context, trigger store.Trigger) (id string, created bool, err error)
}

// Config is what an Intake needs.
type Config struct {
	Store         Store
	Incidents     Admitter
	GitHub        *gogithub.Client
	Pacer         *pace.Pacer
	WebhookSecret string
	Label         string
	// Poll is how often to look for triggers that another orchestrator left undecided.
	Poll     time.Duration
	Redactor redact.Redactor
	Log      *slog.Logger
}

// Intake receives deliveries and decides them.
type Intake struct {
	config Config
	checks *schedule.Loop
}

const storeTimeout = 5 * time.Second

// New returns an Intake. Its Run method decides what it has stored.
func New(config Config) *Intake {
	return &Intake{config: config, checks: schedule.New(config.Store, store.TaskTrigger, config.Poll, config.Log)}
}

// Run decides stored triggers until ctx ends.
func (in *Intake) Run(ctx context.Context) { in.checks.Run(ctx, in.decide) }

func (in *Intake) accept(ctx context.Context, trigger store.Trigger) error {
	trigger.CheckAt = store.Now()
	if err := in.config.Store.PutTrigger(ctx, trigger); err != nil {
		return err
	}
	in.checks.Wake()
	return nil
}

// decide takes no claim on the trigger: two orchestrators that both admit it still make one incident.
func (in *Intake) decide(ctx context.Context, id string) error {
	trigger, err := in.config.Store.Trigger(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if until, paused := in.config.Pacer.Paused(); paused {
		trigger.CheckAt = until
		return in.config.Store.UpdateTrigger(ctx, trigger)
	}
	repository, sender := trigger.Incident.Repository, trigger.Incident.RequestedBy
	log := in.config.Log.With("trigger", id, "repository", repository.FullName(), "sender", sender)

	level, _, err := in.config.GitHub.Repositories.GetPermissionLevel(ctx, repository.Owner, repository.Name, sender)
	switch permission := level.GetPermission(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case github.StatusCode(err) == http.StatusNotFound:
		log.Warn("trigger refused: GitHub does not know the sender, or GITHUB_TOKEN cannot see the repository")
	case err != nil && trigger.Failures+1 >= pace.MaxFailures:
		log.Error("trigger dropped: the sender's permission could not be checked; check GITHUB_TOKEN and add the label again", "error", err)
	case err != nil:
		// Even a 401 or 403 is tried again: it is about our token, which the operator can mend.
		trigger.Failures++
		trigger.CheckAt = in.config.Pacer.RetryAt(err, trigger.Failures)
		log.Warn("cannot check the sender's permission yet", "retry_at", trigger.CheckAt, "error", err)
		// The wait has to outlive a shutdown, or the next start would run into the same rate limit.
		storing, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
		defer cancel()
		return in.config.Store.UpdateTrigger(storing, trigger)
	case permission != "admin" && permission != "write":
		log.Info("trigger refused: the sender lacks write permission", "permission", permission)
	default:
		incidentID, created, err := in.config.Incidents.Admit(ctx, trigger)
		if err != nil {
			return err
		}
		log.Info("trigger accepted", "incident", incidentID, "new", created)
	}
	return in.config.Store.DeleteTrigger(ctx, id)
}
