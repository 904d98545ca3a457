package githubfake_test

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
	"github.com/fixpoint-agent/fixpoint/internal/githubfake/githubfaketest"
)

// browse makes a request as a browser does from a page of the given site, and follows redirects.
func browse(t *testing.T, method, url, site string, wantStatus int) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	require.NoError(t, err)
	request.Header.Set("Sec-Fetch-Site", site)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, wantStatus, response.StatusCode, "%s", body)
	if wantStatus != http.StatusForbidden {
		assert.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'")
		assert.Contains(t, string(body), "a local stand-in, not GitHub")
	}
	return string(body)
}

func view(t *testing.T, url string) string {
	t.Helper()
	return browse(t, http.MethodGet, url, "none", http.StatusOK)
}

func TestPagesLinkToEachOther(t *testing.T) {
	f := setUp(t)
	other := f.repo.OpenIssue(githubfake.Stranger, "<b>Bold</b>", "")
	f.openPull(t, "fix")
	f.comment(t, "On *it*")

	assert.Contains(t, view(t, f.server.Access().ServerURL), `href="/demo/Shop"`)
	repository := view(t, f.repo.URL)
	assert.Contains(t, repository, `href="/demo/Shop/issues/2">&lt;b&gt;Bold`)
	assert.Contains(t, repository, `href="/demo/Shop/pull/3"`)
	issue := view(t, f.issue.URL)
	assert.Contains(t, issue, "It says <strong>1</strong>.")
	assert.Contains(t, issue, "On <em>it</em>")
	assert.Contains(t, issue, `href="/demo/Shop/pull/3"`)
	assert.NotContains(t, view(t, other.URL), "/pull/3")

	for _, path := range []string{"s", "/issues/9", "/issues/x", "/pull/1", "/settings"} {
		browse(t, http.MethodGet, f.repo.URL+path, "none", http.StatusNotFound)
	}
}

func TestPullRequestPageShowsOnlyItsOwnChanges(t *testing.T) {
	f := setUp(t)
	f.commit(t, "fix")
	draft := newPull("fix")
	draft.Draft = new(true)
	pull, _, err := f.client.PullRequests.Create(t.Context(), owner, name, draft)
	require.NoError(t, err)
	_, err = f.repo.Commit("trunk", githubfake.Maintainer, "Move on", map[string]string{"later.py": "pass\n"})
	require.NoError(t, err)

	page := view(t, pull.GetHTMLURL())
	assert.Contains(t, page, ">Draft<")
	assert.Contains(t, page, `<tr class="removed"><th>1</th><th></th><td>total = 1</td>`)
	assert.Contains(t, page, `<tr class="added"><th></th><th>1</th><td>total = 2</td>`)
	assert.NotContains(t, page, "later.py")

	f.clone(t, f.repo).git("push", "origin", ":fix")
	assert.Contains(t, view(t, pull.GetHTMLURL()), "The changes cannot be shown")
}

func TestButtonLabelsAsTheMaintainer(t *testing.T) {
	f := setUp(t)
	deliveries := f.receive(t, false)
	assert.Contains(t, view(t, f.issue.URL), `action="/demo/Shop/issues/1/trigger"`)

	browse(t, http.MethodPost, f.issue.URL+"/trigger", "cross-site", http.StatusForbidden)
	assert.Empty(t, f.repo.Issue(f.issue.Number).Labels)

	page := browse(t, http.MethodPost, f.issue.URL+"/trigger", "same-origin", http.StatusOK)
	assert.Equal(t, []string{githubfaketest.TriggerLabel}, f.repo.Issue(f.issue.Number).Labels)
	require.Len(t, deliveries, 1)
	assert.Regexp(t, `"sender":\{[^}]*"login":"maintainer"`, string((<-deliveries).payload))
	assert.Contains(t, page, `http-equiv="refresh"`)
	assert.NotContains(t, view(t, f.issue.URL+"?paused"), `http-equiv="refresh"`)
}

func TestButtonSaysWhenTheWebhookIsRefused(t *testing.T) {
	f := setUp(t)
	f.server.SetWebhook(githubfake.Webhook{URL: f.server.Access().ServerURL + "/nowhere"})
	page := browse(t, http.MethodPost, f.issue.URL+"/trigger", "same-origin", http.StatusBadGateway)
	assert.Contains(t, page, "its receiver answered 404")
}
