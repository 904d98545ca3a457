// Package pace decides when GitHub may be called again.
package pace

import (
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	gogithub "github.com/google/go-github/v62/github"

	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/schedule"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
)

const (
	// MaxFailures is about a day of retries.
	MaxFailures = 100
	// unstatedLimit is the wait that GitHub asks for when a rate limit names none.
	unstatedLimit = time.Minute
)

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
	if lifted := limitedUntil(err, now, failures); lifted.After(p.until) {
		p.until = lifted
	}
	if at := now.Add(schedule.Backoff(p.first, failures)); at.After(p.until) {
		return at
	}
	return p.until
}

// limitedUntil returns when the rate limit behind err lifts, or the zero time if it is no rate limit.
func limitedUntil(err error, now time.Time, failures int) time.Time {
	unstated := now.Add(schedule.Backoff(unstatedLimit, failures))
	if limit, ok := errors.AsType[*gogithub.RateLimitError](err); ok {
		return limit.Rate.Reset.Time
	}
	if limit, ok := errors.AsType[*gogithub.AbuseRateLimitError](err); ok {
		if limit.RetryAfter == nil {
			return unstated
		}
		return now.Add(*limit.RetryAfter)
	}
	// go-github knows a limit only by a 403, and GitHub also sends them as 429.
	refusal, ok := errors.AsType[*gogithub.ErrorResponse](err)
	if !ok || refusal.Response == nil {
		return time.Time{}
	}
	header := refusal.Response.Header
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return now.Add(time.Duration(seconds) * time.Second)
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil && header.Get("X-RateLimit-Remaining") == "0" {
		return time.Unix(reset, 0)
	}
	if refusal.Response.StatusCode == http.StatusTooManyRequests {
		return unstated
	}
	return time.Time{}
}
