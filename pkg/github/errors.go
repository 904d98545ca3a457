package github

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	gogithub "github.com/google/go-github/v62/github"
)

// UnstatedLimit is the wait that GitHub asks for when a rate limit names none.
const UnstatedLimit = time.Minute

// StatusCode returns the HTTP status with which GitHub turned a request down.
// It returns 0 for a network error and for a rate limit that go-github recognised.
func StatusCode(err error) int {
	if refusal, ok := errors.AsType[*gogithub.ErrorResponse](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode
	}
	return 0
}

// Refused reports whether GitHub would give the same refusal if it were asked again.
func Refused(err error) bool {
	status := StatusCode(err)
	return status >= http.StatusBadRequest && status < http.StatusInternalServerError && LimitedUntil(err, time.Now(), 0).IsZero()
}

// LimitedUntil returns when the rate limit behind err lifts, or the zero time if it is no rate limit.
// wait is the time to allow for a limit that names none.
func LimitedUntil(err error, now time.Time, wait time.Duration) time.Time {
	unstated := now.Add(wait)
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
