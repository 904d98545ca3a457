package githubfake_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	gogithub "github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
)

type delivery struct {
	header  http.Header
	payload []byte
}

// receive points the webhook at a receiver that checks signatures and answers 202.
func (f fixture) receive(t *testing.T, form bool) <-chan delivery {
	const secret = "the webhook's secret"
	deliveries := make(chan delivery, 8)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		payload, err := gogithub.ValidatePayload(request, []byte(secret))
		assert.NoError(t, err)
		deliveries <- delivery{request.Header, payload}
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(receiver.Close)
	f.server.SetWebhook(githubfake.Webhook{URL: receiver.URL, Secret: secret, Form: form})
	return deliveries
}

func TestLabelDeliversASignedEvent(t *testing.T) {
	f := setUp(t)
	lastUpdate, lastID := f.issue.UpdatedAt, ""
	for contentType, form := range map[string]bool{"application/json": false, "application/x-www-form-urlencoded": true} {
		deliveries := f.receive(t, form)
		status, err := f.repo.Label(t.Context(), f.issue.Number, "bug", githubfake.Stranger)
		require.NoError(t, err)
		assert.Equal(t, http.StatusAccepted, status)

		got := <-deliveries
		assert.Equal(t, contentType, got.header.Get("Content-Type"))
		assert.Equal(t, "issues", got.header.Get("X-GitHub-Event"))
		assert.NotEqual(t, lastID, got.header.Get("X-GitHub-Delivery"))
		var event gogithub.IssuesEvent
		require.NoError(t, json.Unmarshal(got.payload, &event))
		assert.Equal(t, "labeled", event.GetAction())
		assert.Equal(t, "bug", event.GetLabel().GetName())
		assert.Equal(t, githubfake.Stranger, event.GetSender().GetLogin())
		assert.Equal(t, f.repo.ID, event.GetRepo().GetID())
		assert.Len(t, event.GetIssue().Labels, 1)
		assert.True(t, event.GetIssue().GetUpdatedAt().After(lastUpdate))
		lastUpdate, lastID = event.GetIssue().GetUpdatedAt().Time, got.header.Get("X-GitHub-Delivery")
	}
}

func TestLabelNeedsAnIssueAndAWebhook(t *testing.T) {
	f := setUp(t)
	_, err := f.repo.Label(t.Context(), 99, "bug", githubfake.Maintainer)
	assert.ErrorContains(t, err, "no issue 99")
	_, err = f.repo.Label(t.Context(), f.issue.Number, "bug", githubfake.Maintainer)
	assert.ErrorContains(t, err, "no webhook")
}

func TestPayloadHasOnlyFieldsThatARealOneHas(t *testing.T) {
	sample, err := os.ReadFile("../../../shared/data/webhooks/issues.labeled.payload.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("GitHub's sample payloads are not beside the checkout")
	}
	require.NoError(t, err)
	f := setUp(t)
	deliveries := f.receive(t, false)
	_, err = f.repo.Label(t.Context(), f.issue.Number, "bug", githubfake.Maintainer)
	require.NoError(t, err)

	var theirs, ours any
	require.NoError(t, json.Unmarshal(sample, &theirs))
	require.NoError(t, json.Unmarshal((<-deliveries).payload, &ours))
	assertShapedLike(t, "payload", theirs, ours)
}

func assertShapedLike(t *testing.T, path string, theirs, ours any) {
	if ours == nil || theirs == nil || !assert.IsType(t, theirs, ours, path) {
		return
	}
	switch ours := ours.(type) {
	case map[string]any:
		for name, value := range ours {
			field, known := theirs.(map[string]any)[name]
			assert.True(t, known, "%s.%s is no field of GitHub's", path, name)
			assertShapedLike(t, path+"."+name, field, value)
		}
	case []any:
		for _, item := range ours {
			assertShapedLike(t, path+"[]", theirs.([]any)[0], item)
		}
	}
}
