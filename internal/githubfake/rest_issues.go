package githubfake

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/github"
)

var reactionContents = []string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}

// onIssue finds the issue, or the pull request, that the path names.
func onIssue(answer func(*Repository, *thread, *http.Request) reply) endpoint {
	return func(r *Repository, request *http.Request) reply {
		t := r.thread(pathNumber(request, "number"))
		switch {
		case t == nil:
			return notFound
		case t.deleted:
			return refusal(http.StatusGone, "This issue was deleted")
		}
		return answer(r, t, request)
	}
}

// onComment finds the comment that the path names, as an index into its thread's comments.
func onComment(answer func(*Repository, *thread, int, *http.Request) reply) endpoint {
	return func(r *Repository, request *http.Request) reply {
		t, index := r.comment(int64(pathNumber(request, "id")))
		if t == nil {
			return notFound
		}
		return answer(r, t, index, request)
	}
}

func getIssue(r *Repository, t *thread, _ *http.Request) reply { return ok(r.issueJSON(t)) }

// addLabels takes {"labels": [...]} or, as go-github sends it, the bare list.
func addLabels(r *Repository, t *thread, request *http.Request) reply {
	var raw json.RawMessage
	var input struct{ Labels []string }
	if !decode(request, &raw) || (json.Unmarshal(raw, &input.Labels) != nil && json.Unmarshal(raw, &input) != nil) {
		return malformedJSON
	}
	if len(input.Labels) == 0 || slices.Contains(input.Labels, "") {
		return validationFailed(fieldProblem("Label", "name", "invalid"))
	}
	for _, name := range input.Labels {
		if !containsFold(t.Labels, name) {
			t.addLabel(name)
		}
	}
	return ok(each(t.Labels, r.labelJSON))
}

// addReaction does without onIssue because GitHub describes no 410 for this call.
func addReaction(r *Repository, request *http.Request) reply {
	t := r.thread(pathNumber(request, "number"))
	if t == nil || t.deleted {
		return notFound
	}
	var input struct{ Content string }
	if !decode(request, &input) {
		return malformedJSON
	}
	if !slices.Contains(reactionContents, input.Content) {
		return validationFailed(fieldProblem("Reaction", "content", "invalid"))
	}
	reaction := object{
		"id":      idOf(fmt.Sprint(t.id, input.Content)),
		"content": input.Content,
		"user":    r.userJSON(Bot),
	}
	if slices.Contains(t.Reactions, input.Content) {
		return ok(reaction)
	}
	t.Reactions = append(t.Reactions, input.Content)
	return created(reaction)
}

func listComments(r *Repository, t *thread, request *http.Request) reply {
	if request.PathValue("list") != "comments" {
		return notFound
	}
	since, _ := time.Parse(time.RFC3339, request.URL.Query().Get("since"))
	comments := []object{}
	for _, comment := range t.Comments {
		if !comment.UpdatedAt.Before(since) {
			comments = append(comments, r.commentJSON(t, comment))
		}
	}
	return r.server.paged(request, comments)
}

func createComment(r *Repository, t *thread, request *http.Request) reply {
	var input struct{ Body string }
	if !decode(request, &input) {
		return malformedJSON
	}
	if problem := commentProblem(input.Body); problem != nil {
		return validationFailed(problem)
	}
	at := now()
	comment := Comment{ID: r.server.nextID(), Author: Bot, Body: input.Body, CreatedAt: at, UpdatedAt: at}
	t.Comments = append(t.Comments, comment)
	t.touch()
	return created(r.commentJSON(t, comment))
}

func getComment(r *Repository, t *thread, index int, _ *http.Request) reply {
	return ok(r.commentJSON(t, t.Comments[index]))
}

func editComment(r *Repository, t *thread, index int, request *http.Request) reply {
	var input struct{ Body string }
	if !decode(request, &input) {
		return malformedJSON
	}
	if problem := commentProblem(input.Body); problem != nil {
		return validationFailed(problem)
	}
	comment := &t.Comments[index]
	comment.Body, comment.Edited, comment.UpdatedAt = input.Body, true, now()
	t.touch()
	return ok(r.commentJSON(t, *comment))
}

func deleteComment(_ *Repository, t *thread, index int, _ *http.Request) reply {
	t.removeComment(index)
	return reply{status: http.StatusNoContent}
}

func commentProblem(body string) object {
	if strings.TrimSpace(body) == "" {
		return customProblem("IssueComment", "Body cannot be blank")
	}
	return lengthProblem("IssueComment", "body", body, github.MaxBodyLength)
}
