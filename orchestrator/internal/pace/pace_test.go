package pace

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	gogithub "github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
)

func refusal(status int, body string, headers ...string) error {
	response := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		response.Header.Set(name, value)
	}
	return gogithub.CheckResponse(response)
}

func TestWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const secondary, spent = `{"documentation_url": "/secondary-rate-limits"}`, "X-RateLimit-Remaining: 0"
		reset := fmt.Sprint("X-RateLimit-Reset: ", time.Now().Add(time.Hour).Unix())
		for name, c := range map[string]struct {
			err      error
			failures int
			wait     time.Duration
			pauses   bool
		}{
			"network":               {errors.New("reset"), 1, time.Second, false},
			"third server error":    {refusal(502, "", reset), 3, 4 * time.Second, false},
			"last failure":          {refusal(403, ""), MaxFailures, 15 * time.Minute, false},
			"primary as 403":        {refusal(403, "", spent, reset), 1, time.Hour, true},
			"primary as 429":        {refusal(429, "", spent, reset), 1, time.Hour, true},
			"secondary as 403":      {refusal(403, secondary, "Retry-After: 7"), 1, 7 * time.Second, true},
			"secondary as 429":      {refusal(429, secondary, "Retry-After: 7"), 1, 7 * time.Second, true},
			"403 that names no end": {refusal(403, secondary), 1, time.Minute, true},
			"429 that names no end": {refusal(429, ""), 2, 2 * time.Minute, true},
		} {
			pacer := New(time.Second)
			assert.Equal(t, c.wait, time.Until(pacer.RetryAt(c.err, c.failures)), name)
			_, paused := pacer.Paused()
			assert.Equal(t, c.pauses, paused, name)
		}
	})
}
