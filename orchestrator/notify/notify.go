// Package notify keeps one status comment on each incident's issue, written from stored state.
package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v62/github"

	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/pace"
	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/schedule"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
)

const (
	// GitHub ends any request after 10 seconds, so a shorter claim could lapse with one under way.
	minClaim      = 15 * time.Second
	settleTimeout = 5 * time.Second
)

// Store holds the state of each comment in its incident's record.
type Store interface {
	store.Records
	schedule.Source
}

// Config is what a Notifier needs.
type Config struct {
	Store  Store
	GitHub *gogithub.Client
	Pacer  *pace.Pacer
	// Claim is how long other orchestrators keep away from a comment that one has begun to write.
	Claim time.Duration
	// Poll is how often to look for comments that another orchestrator left out of date.
	Poll time.Duration
	Log  *slog.Logger
}

// Notifier writes status comments.
type Notifier struct {
	config   Config
	comments *schedule.Loop
}

// New returns a Notifier.
func New(config Config) *Notifier {
	config.Claim = max(config.Claim, minClaim)
	return &Notifier{config: config, comments: schedule.New(config.Store, store.TaskComment, config.Poll, config.Log)}
}

// Run writes the comments that are out of date, until ctx ends.
func (n *Notifier) Run(ctx context.Context) { n.comments.Run(ctx, n.update) }

// Wake tells the Notifier that a comment is out of date.
func (n *Notifier) Wake() { n.comments.Wake() }

func (n *Notifier) update(ctx context.Context, id string) error {
	// A shutdown must not fall between the claim and its release, which would leave the claim to lapse.
	storing, cancel := context.WithTimeout(context.WithoutCancel(ctx), n.config.Claim+settleTimeout)
	defer cancel()
	token := rand.Text()
	claimed, err := store.Modify(storing, n.config.Store, id, func(record *store.Record, _ *store.CheckpointChange) error {
		return n.claim(&record.Comment, token)
	})
	if err != nil || claimed.Comment.Claim != token {
		return err
	}

	// Writing stops well before the claim lapses, so that the next writer finds whatever this one made.
	writing, cancel := context.WithDeadline(ctx, claimed.Comment.DueAt.Add(-n.config.Claim/3))
	defer cancel()
	commentID, failure := n.write(writing, claimed)
	if failure != nil && ctx.Err() == nil {
		n.config.Log.Warn("cannot write the status comment", "incident", id, "failures", claimed.Comment.Failures+1, "error", failure)
	}
	_, err = store.Modify(storing, n.config.Store, id, func(record *store.Record, _ *store.CheckpointChange) error {
		n.settle(record, claimed, commentID, failure)
		return nil
	})
	if failure == nil && claimed.Comment.ID == 0 {
		n.react(writing, claimed)
	}
	return err
}

// claim reserves a comment that is due. That a create may follow is stored before it is sent.
func (n *Notifier) claim(comment *store.Comment, token string) error {
	now := store.Now()
	if comment.DueAt.IsZero() || now.Before(comment.DueAt) {
		return store.ErrUnchanged
	}
	if until, paused := n.config.Pacer.Paused(); paused {
		comment.DueAt = until
		return nil
	}
	comment.Claim, comment.DueAt = token, now.Add(n.config.Claim)
	if comment.Nonce == "" {
		comment.Nonce = strings.ToLower(rand.Text()[:12])
	}
	if comment.ID == 0 {
		comment.Creates++
	}
	return nil
}

// settle gives up the claim, and says when the comment is to be written next.
func (n *Notifier) settle(record *store.Record, claimed store.Record, commentID int64, failure error) {
	comment := &record.Comment
	if comment.Claim != claimed.Comment.Claim {
		// This writer stalled and was replaced, and may since have overwritten newer text.
		if comment.DueAt.IsZero() {
			comment.DueAt = store.Now()
		}
		return
	}
	comment.Claim, comment.DueAt = "", store.Now()
	switch {
	case failure == nil:
		comment.ID, comment.Failures = commentID, 0
		if render(*record) == render(claimed) {
			comment.DueAt = time.Time{}
		}
	case errors.Is(failure, context.Canceled):
		// The orchestrator is stopping, and the next one need not wait.
	case errors.Is(failure, errDeleted):
		*comment = store.Comment{DueAt: comment.DueAt}
	case gone(failure) || comment.Failures+1 >= pace.MaxFailures:
		comment.DueAt, comment.Failures = time.Time{}, 0
	default:
		comment.Failures++
		comment.DueAt = n.config.Pacer.RetryAt(failure, comment.Failures)
	}
}
