package notify

import (
	"context"
	"errors"
	"net/http"
	"strings"

	gogithub "github.com/google/go-github/v62/github"

	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
)

// errDeleted means that the issue is there and its comment is not.
var errDeleted = errors.New("the status comment was deleted")

// gone reports whether GitHub says that what was asked for does not exist.
func gone(err error) bool {
	status := github.StatusCode(err)
	return status == http.StatusNotFound || status == http.StatusGone
}

// write makes the comment on GitHub match the record, and returns its id.
func (n *Notifier) write(ctx context.Context, record store.Record) (int64, error) {
	repository, known := record.Incident.Repository, record.Comment.ID
	body := &gogithub.IssueComment{Body: new(render(record))}
	edit := func(id int64) (int64, error) {
		_, _, err := n.config.GitHub.Issues.EditComment(ctx, repository.Owner, repository.Name, id, body)
		return id, err
	}

	// After a single create there is nothing to search for. After more, one whose reply was lost may
	// have made a comment, even some time later.
	certain := record.Comment.Creates == 1
	if known != 0 && certain {
		if _, err := edit(known); !gone(err) {
			return known, err
		}
	}
	if known != 0 || !certain {
		switch found, err := n.find(ctx, record); {
		case err != nil:
			return 0, err
		case found != 0:
			return edit(found)
		case known != 0:
			return 0, errDeleted
		}
	}
	created, _, err := n.config.GitHub.Issues.CreateComment(ctx, repository.Owner, repository.Name, record.Incident.Issue.Number, body)
	return created.GetID(), err
}

// find returns the id of the status comment, or 0, and deletes any twin that a late create has made.
func (n *Notifier) find(ctx context.Context, record store.Record) (int64, error) {
	marked, err := n.marked(ctx, record)
	if err != nil || len(marked) == 0 {
		return 0, err
	}
	// Nobody could copy the marker before we had posted it, so the oldest is ours, unless ours was deleted.
	ours := marked[0]
	if known := record.Comment.ID; known != 0 && ours.GetID() > known {
		return 0, nil
	}
	repository := record.Incident.Repository
	for _, twin := range marked[1:] {
		if twin.GetUser().GetID() != ours.GetUser().GetID() {
			continue
		}
		if _, err := n.config.GitHub.Issues.DeleteComment(ctx, repository.Owner, repository.Name, twin.GetID()); err != nil && !gone(err) {
			return 0, err
		}
	}
	return ours.GetID(), nil
}

// marked lists the issue's comments that begin with the record's marker, oldest first.
func (n *Notifier) marked(ctx context.Context, record store.Record) ([]*gogithub.IssueComment, error) {
	repository := record.Incident.Repository
	options := &gogithub.IssueListCommentsOptions{ListOptions: gogithub.ListOptions{PerPage: 100}}
	var marked []*gogithub.IssueComment
	for {
		page, response, err := n.config.GitHub.Issues.ListComments(ctx, repository.Owner, repository.Name, record.Incident.Issue.Number, options)
		if err != nil {
			return nil, err
		}
		for _, comment := range page {
			if strings.HasPrefix(comment.GetBody(), marker(record)) {
				marked = append(marked, comment)
			}
		}
		if options.Page = response.NextPage; options.Page == 0 {
			return marked, nil
		}
	}
}

// react shows on the issue that it has been seen. Nothing depends on it.
func (n *Notifier) react(ctx context.Context, record store.Record) {
	in := record.Incident
	if _, _, err := n.config.GitHub.Reactions.CreateIssueReaction(ctx, in.Repository.Owner, in.Repository.Name, in.Issue.Number, "eyes"); err != nil {
		n.config.Log.Debug("cannot add a reaction", "incident", in.ID, "error", err)
	}
}
