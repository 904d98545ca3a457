package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/fixpoint-agent/fixpoint/orchestrator/lifecycle"
)

const (
	// maxBodyBytes is GitHub's own limit for a delivery. It also fits a checkpoint and its events.
	maxBodyBytes = 25 << 20
	// webhookTimeout leaves time to answer 503 within the 10 seconds that GitHub waits.
	webhookTimeout = 8 * time.Second
)

func readBody(c *gin.Context) ([]byte, error) {
	if c.Request.ContentLength > maxBodyBytes {
		return nil, &http.MaxBytesError{Limit: maxBodyBytes}
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, maxBodyBytes))
	if _, overLimit := errors.AsType[*http.MaxBytesError](err); err != nil && !overLimit {
		return nil, fmt.Errorf("%w: the body could not be read to its end", lifecycle.ErrInvalid)
	}
	return body, err
}

func (s server) githubWebhook(c *gin.Context) {
	body, err := readBody(c)
	if err != nil {
		fail(c, err)
		return
	}
	// A delivery that has been read is stored even if GitHub stops waiting, since it will not come again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Request.Context()), webhookTimeout)
	defer cancel()
	switch ignored, err := s.Intake.ReceiveGitHub(ctx, c.Request.Header, body); {
	case err != nil:
		fail(c, err)
	case ignored != "":
		c.JSON(http.StatusOK, gin.H{"status": "ignored", "reason": ignored})
	default:
		c.JSON(http.StatusAccepted, gin.H{"status": "accepted"})
	}
}
