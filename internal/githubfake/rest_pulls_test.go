package githubfake_test

import (
	"net/http"
	"strings"
	"testing"

	gogithub "github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
)

func TestPullRequestIsCreatedAndEdited(t *testing.T) {
	f := setUp(t)
	f.commit(t, "fixes/total")
	draft := newPull(owner + ":fixes/total")
	draft.Draft = new(true)
	pull, _, err := f.client.PullRequests.Create(t.Context(), owner, name, draft)
	require.NoError(t, err)
	assert.Equal(t, f.repo.URL+"/pull/2", pull.GetHTMLURL(), "issues and pull requests share their numbers")

	_, _, err = f.client.PullRequests.Edit(t.Context(), owner, name, 2, &gogithub.PullRequest{Body: new("Better")})
	require.NoError(t, err)
	_, _, err = f.client.PullRequests.Edit(t.Context(), owner, name, 2, &gogithub.PullRequest{Title: new(strings.Repeat("x", 257))})
	requireUnprocessable(t, err, "title is too long")
	_, _, err = f.client.Issues.AddLabelsToIssue(t.Context(), owner, name, 2, []string{"fixpoint"})
	require.NoError(t, err)

	tip := f.commit(t, "fixes/total")
	pull, _, err = f.client.PullRequests.Get(t.Context(), owner, name, 2)
	require.NoError(t, err)
	assert.Equal(t, tip, pull.GetHead().GetSHA())

	require.Len(t, f.repo.PullRequests(), 1)
	got := f.repo.PullRequests()[0]
	assert.Equal(t, []string{"Fix the total", "Better", "fixes/total", "trunk"}, []string{got.Title, got.Body, got.Head, got.Base})
	assert.Equal(t, []string{"fixpoint"}, got.Labels)
	assert.True(t, got.Draft)

	_, _, err = f.client.PullRequests.Get(t.Context(), owner, name, f.issue.Number)
	assert.Equal(t, http.StatusNotFound, github.StatusCode(err))
}

func TestPullRequestRefusals(t *testing.T) {
	f := setUp(t)
	f.openPull(t, "taken")
	f.commit(t, "fix")
	f.repo.RefuseDrafts()
	for reason, spoil := range map[string]func(*gogithub.NewPullRequest){
		"A pull request already exists for demo:taken.": func(p *gogithub.NewPullRequest) { p.Head = new("taken") },
		"No commits between fix and trunk":              func(p *gogithub.NewPullRequest) { p.Head, p.Base = p.Base, p.Head },
		"Field:head Code:invalid":                       func(p *gogithub.NewPullRequest) { p.Head = new("missing") },
		"Field:base Code:invalid":                       func(p *gogithub.NewPullRequest) { p.Base = new("main") },
		"Field:title Code:missing_field":                func(p *gogithub.NewPullRequest) { p.Title = nil },
		"title is too long":                             func(p *gogithub.NewPullRequest) { p.Title = new(strings.Repeat("x", 257)) },
		"body is too long":                              func(p *gogithub.NewPullRequest) { p.Body = new(strings.Repeat("x", 65537)) },
		"Draft pull requests are not supported":         func(p *gogithub.NewPullRequest) { p.Draft = new(true) },
	} {
		pull := newPull("fix")
		spoil(pull)
		_, _, err := f.client.PullRequests.Create(t.Context(), owner, name, pull)
		requireUnprocessable(t, err, reason)
	}
	assert.Len(t, f.repo.PullRequests(), 1)
}

func TestPullRequestFilters(t *testing.T) {
	f := setUp(t)
	closed := f.openPull(t, "a").GetNumber()
	_, _, err := f.client.PullRequests.Edit(t.Context(), owner, name, closed, &gogithub.PullRequest{State: new("closed")})
	require.NoError(t, err)
	a, b := f.openPull(t, "a").GetNumber(), f.openPull(t, "b").GetNumber()

	for options, want := range map[gogithub.PullRequestListOptions][]int{
		{}:                             {b, a},
		{State: "closed"}:              {closed},
		{Head: "demo:a"}:               {a},
		{Head: "demo:a", State: "all"}: {a, closed},
		{Head: "a"}:                    {b, a},
		{Head: "other:a"}:              nil,
		{Base: "b"}:                    nil,
	} {
		pulls, _, err := f.client.PullRequests.List(t.Context(), owner, name, &options)
		require.NoError(t, err)
		var got []int
		for _, pull := range pulls {
			got = append(got, pull.GetNumber())
		}
		assert.Equal(t, want, got, "%+v", options)
	}
}

func TestReviewersMustBeOtherCollaborators(t *testing.T) {
	f := setUp(t)
	number := f.openPull(t, "fix").GetNumber()
	request := func(logins ...string) error {
		_, _, err := f.client.PullRequests.RequestReviewers(t.Context(), owner, name, number, gogithub.ReviewersRequest{Reviewers: logins})
		return err
	}
	requireUnprocessable(t, request(githubfake.Bot), "pull request author")
	requireUnprocessable(t, request(githubfake.Reporter, githubfake.Stranger), "not a collaborator")
	require.NoError(t, request(githubfake.Maintainer))
	require.NoError(t, request(githubfake.Maintainer))
	assert.Equal(t, []string{githubfake.Maintainer}, f.repo.PullRequests()[0].Reviewers)
}
