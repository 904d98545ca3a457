package githubfake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	documentationURL = "https://docs.github.com/rest"
	defaultPageSize  = 30
	maxPageSize      = 100
	maxRequestSize   = 8 << 20
)

// endpoint answers one REST call. It runs under the lock.
type endpoint func(*Repository, *http.Request) reply

type reply struct {
	status int
	header http.Header
	body   any
}

var (
	notFound      = refusal(http.StatusNotFound, "Not Found")
	malformedJSON = refusal(http.StatusBadRequest, "Problems parsing JSON")
)

func (s *Server) restRoutes() http.Handler {
	mux := http.NewServeMux()
	route := func(method, path string, answer endpoint) {
		mux.HandleFunc(method+" /repos/{owner}/{repo}"+path, func(w http.ResponseWriter, request *http.Request) {
			s.call(answer, request).write(w)
		})
	}
	route("GET", "", getRepository)
	route("GET", "/collaborators/{login}/permission", getPermission)
	route("GET", "/issues/{number}", onIssue(getIssue))
	route("POST", "/issues/{number}/labels", onIssue(addLabels))
	route("POST", "/issues/{number}/reactions", addReaction)
	// To ServeMux, a literal "comments" here would be ambiguous with /issues/comments/{id}.
	route("GET", "/issues/{number}/{list}", onIssue(listComments))
	route("POST", "/issues/{number}/comments", onIssue(createComment))
	route("GET", "/issues/comments/{id}", onComment(getComment))
	route("PATCH", "/issues/comments/{id}", onComment(editComment))
	route("DELETE", "/issues/comments/{id}", onComment(deleteComment))
	route("GET", "/pulls", withBranches(listPulls))
	route("POST", "/pulls", withBranches(createPull))
	route("GET", "/pulls/{number}", onPull(getPull))
	route("PATCH", "/pulls/{number}", onPull(editPull))
	route("POST", "/pulls/{number}/requested_reviewers", onPull(requestReviewers))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { notFound.write(w) })

	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
		if !containsFold([]string{"Bearer", "token"}, scheme) || !s.isToken(token) {
			refusal(http.StatusUnauthorized, "Bad credentials").write(w)
			return
		}
		mux.ServeHTTP(w, request)
	})
}

func (s *Server) call(answer endpoint, request *http.Request) reply {
	// Read first, so that a slow client cannot hold the lock.
	body, err := io.ReadAll(io.LimitReader(request.Body, maxRequestSize))
	if err != nil {
		return malformedJSON
	}
	request.Body = io.NopCloser(bytes.NewReader(body))

	if request.Method == http.MethodGet {
		s.mu.Lock()
		defer s.mu.Unlock()
	} else {
		defer s.change()()
	}
	r := s.find(request.PathValue("owner"), request.PathValue("repo"))
	if r == nil {
		return notFound
	}
	return answer(r, request)
}

func getRepository(r *Repository, _ *http.Request) reply { return ok(r.repositoryJSON()) }

func getPermission(r *Repository, request *http.Request) reply {
	login := request.PathValue("login")
	role := r.role(login)
	return ok(object{"permission": role.permission(), "role_name": role, "user": r.userJSON(login)})
}

func (r reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	if r.body == nil {
		w.WriteHeader(r.status)
		return
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.body) // it fails only if the client has gone
}

func ok(body any) reply      { return reply{status: http.StatusOK, body: body} }
func created(body any) reply { return reply{status: http.StatusCreated, body: body} }

func refusal(status int, message string) reply {
	return reply{status: status, body: object{"message": message, "documentation_url": documentationURL}}
}

func validationFailed(problem object) reply {
	return reply{status: http.StatusUnprocessableEntity, body: object{
		"message":           "Validation Failed",
		"documentation_url": documentationURL,
		"errors":            []object{problem},
	}}
}

// fieldProblem, customProblem and lengthProblem are the kinds of entry in a 422's list of errors.
func fieldProblem(resource, field, code string) object {
	return object{"resource": resource, "field": field, "code": code}
}

func customProblem(resource, format string, args ...any) object {
	return object{"resource": resource, "code": "custom", "message": fmt.Sprintf(format, args...)}
}

// lengthProblem returns nil for text that fits.
func lengthProblem(resource, field, text string, limit int) object {
	if utf8.RuneCountInString(text) <= limit {
		return nil
	}
	problem := customProblem(resource, "%s is too long (maximum is %d characters)", field, limit)
	problem["field"] = field
	return problem
}

func decode(request *http.Request, into any) bool {
	return json.NewDecoder(request.Body).Decode(into) == nil
}

// pathNumber returns 0, which nothing has, for a path segment that is no number.
func pathNumber(request *http.Request, name string) int {
	number, _ := strconv.Atoi(request.PathValue(name))
	return number
}

// paged answers with the page of items that the request asks for, and links to the others.
func (s *Server) paged(request *http.Request, items []object) reply {
	query := request.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size < 1 {
		size = defaultPageSize
	}
	size = min(size, maxPageSize)
	last := max(1, (len(items)+size-1)/size)
	page, _ := strconv.Atoi(query.Get("page"))
	page = min(max(page, 1), last+1)

	var links []string
	link := func(relation string, page int) {
		query.Set("page", strconv.Itoa(page))
		links = append(links, fmt.Sprintf("<%s%s?%s>; rel=%q",
			s.Access().APIURL, request.URL.Path, query.Encode(), relation))
	}
	if page < last {
		link("next", page+1)
		link("last", last)
	}
	if page > 1 {
		link("prev", page-1)
		link("first", 1)
	}
	answer := ok(items[min((page-1)*size, len(items)):min(page*size, len(items))])
	if links != nil {
		answer.header = http.Header{"Link": {strings.Join(links, ", ")}}
	}
	return answer
}
