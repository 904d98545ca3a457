// Package publish turns a proved patch into a branch and a pull request. Doing it twice gives one of each.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	gogithub "github.com/google/go-github/v62/github"

	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/redact"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/report"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

const (
	label          = "fixpoint"
	maxTitleLength = 72
	// retryWindow outlasts the minute that GitHub asks for after a secondary rate limit.
	retryWindow = 2 * time.Minute
)

// Publisher publishes the patch of one incident.
type Publisher struct {
	Access   github.Access
	Incident incident.Incident
	Redactor redact.Redactor
	// Renew is called before each write. GitHub knows no fencing, so this is what stops a worker
	// that has lost its lease.
	Renew func(context.Context) error
}

// Refused reports whether GitHub would turn the same publication down again.
func Refused(err error) bool {
	_, pushRefused := errors.AsType[*workspace.PushRefusedError](err)
	return pushRefused || github.Refused(err)
}

// Publish pushes the incident's own branch, and returns the address of its pull request.
func (p Publisher) Publish(ctx context.Context, repo *workspace.Repo, patch workspace.Patch, account *report.Report) (string, error) {
	rationale := account.Offered().Rationale
	title := github.Plain(text.Line(cmp.Or(strings.TrimSpace(rationale.Title), "Fix: "+p.Incident.Title), maxTitleLength))
	message := fmt.Sprintf("%s\n\n%s\n\nFixpoint-Incident: %s\n", title, github.Plain(text.Clip(rationale.RootCause, 2000)), p.Incident.ID)
	commit, err := repo.Commit(ctx, patch, message, account.EndedAt)
	if err != nil {
		return "", err
	}
	if err := p.Renew(ctx); err != nil {
		return "", err
	}
	remote := workspace.Remote{URL: p.Access.CloneURL(p.Incident.Repository.FullName()), Token: p.Access.Token}
	if err := repo.Push(ctx, remote, p.branch(), commit); err != nil {
		return "", err
	}
	client, err := p.Access.Client()
	if err != nil {
		return "", err
	}
	request := gogithub.NewPullRequest{
		Title: &title, Body: new(p.Redactor.String(account.PullRequest(p.issueNumber(), ""))),
		Head: new(p.branch()), Base: &p.Incident.BaseRef, Draft: new(account.Outcome != incident.Verified),
	}
	pull, err := backoff.Retry(ctx, func() (*gogithub.PullRequest, error) {
		pull, err := p.ensurePullRequest(ctx, client, request)
		if lifted := github.LimitedUntil(err, time.Now(), github.UnstatedLimit); !lifted.IsZero() {
			return nil, errors.Join(err, &backoff.RetryAfterError{Duration: max(time.Second, time.Until(lifted))})
		} else if github.Refused(err) {
			return nil, backoff.Permanent(err)
		}
		return pull, err
	}, backoff.WithMaxElapsedTime(retryWindow))
	if err != nil {
		return "", err
	}
	p.decorate(ctx, client, pull.GetNumber())
	return pull.GetHTMLURL(), nil
}

// branch is the same for every worker and run of the incident.
func (p Publisher) branch() string {
	id := p.Incident.ID
	if number := p.issueNumber(); number > 0 {
		return fmt.Sprintf("fixpoint/issue-%d-%s", number, id[max(0, len(id)-6):])
	}
	return "fixpoint/" + id
}

func (p Publisher) issueNumber() int {
	if p.Incident.Issue == nil {
		return 0
	}
	return p.Incident.Issue.Number
}

// ensurePullRequest looks before it creates, because the reply to an earlier request may have been lost.
func (p Publisher) ensurePullRequest(ctx context.Context, client *gogithub.Client, request gogithub.NewPullRequest) (*gogithub.PullRequest, error) {
	owner, name := p.Incident.Repository.Owner, p.Incident.Repository.Name
	existing, _, err := client.PullRequests.List(ctx, owner, name, &gogithub.PullRequestListOptions{Head: owner + ":" + p.branch(), State: "all"})
	if err != nil {
		return nil, err
	}
	if err := p.Renew(ctx); err != nil {
		return nil, backoff.Permanent(err)
	}
	if len(existing) > 0 {
		if existing[0].GetBody() == request.GetBody() {
			return existing[0], nil
		}
		// A later run has replaced the commit, and the description has to be of that one.
		if request.GetDraft() && !existing[0].GetDraft() {
			request = withoutDraft(request) // The REST API cannot make it a draft again.
		}
		pull, _, err := client.PullRequests.Edit(ctx, owner, name, existing[0].GetNumber(), &gogithub.PullRequest{Title: request.Title, Body: request.Body})
		return pull, err
	}
	pull, _, err := client.PullRequests.Create(ctx, owner, name, &request)
	if github.StatusCode(err) != http.StatusUnprocessableEntity {
		return pull, err
	}
	switch reason := strings.ToLower(err.Error()); {
	case strings.Contains(reason, "already exists"):
		return nil, errors.New("another worker has just opened the pull request")
	case request.GetDraft() && strings.Contains(reason, "draft"):
		return p.ensurePullRequest(ctx, client, withoutDraft(request))
	}
	return nil, err
}

// withoutDraft says in the title what the draft's state would have said.
func withoutDraft(request gogithub.NewPullRequest) gogithub.NewPullRequest {
	request.Draft, request.Title = new(false), new("Unverified: "+request.GetTitle())
	return request
}

// decorate is best-effort: a token may be allowed to open pull requests and nothing else.
func (p Publisher) decorate(ctx context.Context, client *gogithub.Client, number int) {
	owner, name := p.Incident.Repository.Owner, p.Incident.Repository.Name
	if p.Renew(ctx) != nil {
		return
	}
	_, _, _ = client.Issues.AddLabelsToIssue(ctx, owner, name, number, []string{label})
	if p.Incident.RequestedBy != "" {
		_, _, _ = client.PullRequests.RequestReviewers(ctx, owner, name, number, gogithub.ReviewersRequest{Reviewers: []string{p.Incident.RequestedBy}})
	}
}
