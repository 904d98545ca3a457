// Package pace decides when GitHub may be called again.
package pace

import (
	"sync"
	"time"

	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/schedule"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
)

// MaxFailures is about a day of retries.
const MaxFailures = 100

// Pacer is shared by all callers, so that a rate limit which one of them meets holds back the rest.
type Pacer struct {
	first time.Duration

	mu    sync.Mutex
	until time.Time
}

// New returns a Pacer whose waits start at first.
func New(first time.Duration) *Pacer { return &Pacer{first: first} }

// Paused reports whether a rate limit is in force, and until when.
func (p *Pacer) Paused() (time.Time, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.until, time.Now().Before(p.until)
}

// RetryAt returns when to repeat a call that has failed that many times, last with err.
func (p *Pacer) RetryAt(err error, failures int) time.Time {
	now := store.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	if lifted := github.LimitedUntil(err, now, schedule.Backoff(github.UnstatedLimit, failures)); lifted.After(p.until) {
		p.until = lifted
	}
	if at := now.Add(schedule.Backoff(p.first, failures)); at.After(p.until) {
		return at
	}
	return p.until
}
