package githubfake_test

import (
	"net/http"
	"testing"
	"time"

	gogithub "github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
)

func TestFaultStrikesOnlyTheNextMatchingRequests(t *testing.T) {
	f := setUp(t)
	f.commit(t, "fix")
	f.server.Inject(githubfake.Fault{Method: "POST", Path: "/repos/*/*/pulls", Times: 2, Status: http.StatusBadGateway})
	f.comment(t, "Another path")
	_, _, err := f.client.PullRequests.List(t.Context(), owner, name, nil)
	require.NoError(t, err)
	assert.Equal(t, 2, f.server.PendingFaults())

	for range 2 {
		_, _, err = f.client.PullRequests.Create(t.Context(), owner, name, newPull("fix"))
		assert.Equal(t, http.StatusBadGateway, github.StatusCode(err))
	}
	assert.Empty(t, f.repo.PullRequests())
	assert.Equal(t, 2, f.openPull(t, "fix").GetNumber())
}

func TestRateLimitIsOneThatGoGitHubKnows(t *testing.T) {
	f := setUp(t)
	f.server.Inject(githubfake.Fault{RetryAfter: 1500 * time.Millisecond})
	_, _, err := f.client.Repositories.Get(t.Context(), owner, name)
	var limit *gogithub.AbuseRateLimitError
	require.ErrorAs(t, err, &limit)
	assert.Equal(t, 2*time.Second, limit.GetRetryAfter())
}

func TestDroppedReplyStillDoesTheWork(t *testing.T) {
	f := setUp(t)
	f.commit(t, "fix")
	f.server.Inject(githubfake.Fault{Method: "POST", DropReply: true})
	_, _, err := f.client.PullRequests.Create(t.Context(), owner, name, newPull("fix"))
	require.Error(t, err)
	assert.Zero(t, github.StatusCode(err))
	assert.Len(t, f.repo.PullRequests(), 1)
}
