package githubfake

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/github"
)

const pullResource = "PullRequest"

// withBranches reads the branches once, for a call's checks and its reply.
func withBranches(answer func(*Repository, map[string]string, *http.Request) reply) endpoint {
	return func(r *Repository, request *http.Request) reply {
		branches, err := r.Branches()
		if err != nil {
			return refusal(http.StatusInternalServerError, err.Error())
		}
		return answer(r, branches, request)
	}
}

// onPull finds the pull request that the path names.
func onPull(answer func(*Repository, *thread, map[string]string, *http.Request) reply) endpoint {
	return withBranches(func(r *Repository, branches map[string]string, request *http.Request) reply {
		t := r.thread(pathNumber(request, "number"))
		if t == nil || !t.isPull() {
			return notFound
		}
		return answer(r, t, branches, request)
	})
}

func listPulls(r *Repository, branches map[string]string, request *http.Request) reply {
	query := request.URL.Query()
	state, base := cmp.Or(query.Get("state"), stateOpen), query.Get("base")
	// GitHub ignores a head filter that is not of the form owner:branch.
	owner, head, byHead := strings.Cut(query.Get("head"), ":")
	pulls := []object{}
	for _, t := range slices.Backward(r.threads) {
		if t.isPull() && (state == "all" || state == t.State) && (base == "" || base == t.Base) &&
			(!byHead || (strings.EqualFold(owner, r.Owner) && head == t.Head)) {
			pulls = append(pulls, r.pullJSON(t, branches))
		}
	}
	return r.server.paged(request, pulls)
}

func createPull(r *Repository, branches map[string]string, request *http.Request) reply {
	var input struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	if !decode(request, &input) {
		return malformedJSON
	}
	if owner, branch, qualified := strings.Cut(input.Head, ":"); qualified && strings.EqualFold(owner, r.Owner) {
		input.Head = branch
	}
	wanted := PullRequest{
		Issue: Issue{Title: input.Title, Body: input.Body, State: stateOpen},
		Head:  input.Head,
		Base:  input.Base,
	}
	if problem := r.pullProblem(wanted, branches); problem != nil {
		return validationFailed(problem)
	}
	ahead, err := r.isAhead(input.Base, input.Head)
	switch {
	case err != nil:
		return refusal(http.StatusInternalServerError, err.Error())
	case !ahead:
		return validationFailed(customProblem(pullResource, "No commits between %s and %s", input.Base, input.Head))
	case input.Draft && r.refuseDrafts:
		return refusal(http.StatusUnprocessableEntity, "Draft pull requests are not supported in this repository.")
	}
	t := r.addThread("pull", Bot, input.Title, input.Body)
	t.Head, t.Base, t.Draft = input.Head, input.Base, input.Draft
	return created(r.pullJSON(t, branches))
}

func getPull(r *Repository, t *thread, branches map[string]string, _ *http.Request) reply {
	return ok(r.pullJSON(t, branches))
}

func editPull(r *Repository, t *thread, branches map[string]string, request *http.Request) reply {
	// Decoding leaves alone the fields that the request does not name.
	input := struct{ Title, Body, State, Base string }{t.Title, t.Body, t.State, t.Base}
	if !decode(request, &input) {
		return malformedJSON
	}
	wanted := t.PullRequest
	wanted.Title, wanted.Body, wanted.State, wanted.Base = input.Title, input.Body, input.State, input.Base
	if problem := r.pullProblem(wanted, branches); problem != nil {
		return validationFailed(problem)
	}
	t.PullRequest = wanted
	t.touch()
	return ok(r.pullJSON(t, branches))
}

// pullProblem returns why a pull request cannot be as wanted, or nil.
func (r *Repository) pullProblem(wanted PullRequest, branches map[string]string) object {
	isRival := func(t *thread) bool {
		return t.Number != wanted.Number && t.State == stateOpen && t.Head == wanted.Head && t.Base == wanted.Base
	}
	open := wanted.State == stateOpen
	switch {
	case !open && wanted.State != stateClosed:
		return fieldProblem(pullResource, "state", "invalid")
	case branches[wanted.Base] == "":
		return fieldProblem(pullResource, "base", "invalid")
	case open && branches[wanted.Head] == "":
		return fieldProblem(pullResource, "head", "invalid")
	case open && slices.ContainsFunc(r.threads, isRival):
		return customProblem(pullResource, "A pull request already exists for %s:%s.", r.Owner, wanted.Head)
	case strings.TrimSpace(wanted.Title) == "":
		return fieldProblem("Issue", "title", "missing_field")
	}
	if problem := lengthProblem("Issue", "title", wanted.Title, github.MaxTitleLength); problem != nil {
		return problem
	}
	return lengthProblem("Issue", "body", wanted.Body, github.MaxBodyLength)
}

// requestReviewers takes all of the reviewers or none. The stand-in has no teams.
func requestReviewers(r *Repository, t *thread, branches map[string]string, request *http.Request) reply {
	var input struct {
		Reviewers []string
		Teams     []string `json:"team_reviewers"`
	}
	if !decode(request, &input) {
		return malformedJSON
	}
	if containsFold(input.Reviewers, t.Author) {
		return refusal(http.StatusUnprocessableEntity, "Review cannot be requested from pull request author.")
	}
	isOutsider := func(login string) bool { return r.role(login) == RoleNone }
	if len(input.Teams) > 0 || slices.ContainsFunc(input.Reviewers, isOutsider) {
		return refusal(http.StatusUnprocessableEntity, fmt.Sprintf("Reviews may only be requested from collaborators. "+
			"One or more of the users or teams you specified is not a collaborator of the %s repository.", r.FullName))
	}
	for _, login := range input.Reviewers {
		if !containsFold(t.Reviewers, login) {
			t.Reviewers = append(t.Reviewers, login)
			t.touch()
		}
	}
	return created(r.pullJSON(t, branches))
}
