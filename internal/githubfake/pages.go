package githubfake

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const contentSecurityPolicy = "default-src 'none'; style-src 'self'; form-action 'self'; " +
	"base-uri 'none'; frame-ancestors 'none'"

//go:embed web
var web embed.FS

var templates = template.Must(template.New("").
	Funcs(template.FuncMap{"markdown": renderMarkdown, "join": strings.Join}).
	ParseFS(web, "web/*.html"))

// page is what the templates see. Each uses its own few fields.
type page struct {
	Title string
	// Problem says what went wrong, above whatever else there is to show.
	Problem string
	Refresh bool

	Repositories []*Repository
	Repository   *Repository
	Issues       []Issue
	Pulls        []PullRequest
	Issue        Issue
	Pull         PullRequest
	Diff         []fileDiff
	TriggerLabel string
	Triggered    bool
}

func (s *Server) pageRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", s.homePage)
	mux.HandleFunc("GET /style.css", func(w http.ResponseWriter, request *http.Request) {
		http.ServeFileFS(w, request, web, "web/style.css")
	})
	mux.Handle("GET /{owner}/{repo}", s.inRepository(repositoryPage))
	mux.Handle("GET /{owner}/{repo}/issues/{number}", s.inRepository(issuePage))
	mux.Handle("GET /{owner}/{repo}/pull/{number}", s.inRepository(pullPage))
	mux.Handle("POST /{owner}/{repo}/issues/{number}/trigger",
		http.NewCrossOriginProtection().Handler(s.inRepository(pressTrigger)))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { missingPage(w) })
}

func (s *Server) inRepository(serve func(*Repository, http.ResponseWriter, *http.Request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		s.mu.Lock()
		r := s.find(request.PathValue("owner"), request.PathValue("repo"))
		s.mu.Unlock()
		if r == nil {
			missingPage(w)
			return
		}
		serve(r, w, request)
	})
}

func (s *Server) homePage(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	repositories := slices.SortedFunc(maps.Values(s.repositories), func(a, b *Repository) int {
		return strings.Compare(a.FullName, b.FullName)
	})
	s.mu.Unlock()
	page{Title: "Repositories", Repositories: repositories}.render(w, http.StatusOK, "home")
}

func repositoryPage(r *Repository, w http.ResponseWriter, _ *http.Request) {
	page{Title: r.FullName, Repository: r, Issues: r.Issues(), Pulls: r.PullRequests()}.
		render(w, http.StatusOK, "repository")
}

func issuePage(r *Repository, w http.ResponseWriter, request *http.Request) {
	issue := r.Issue(pathNumber(request, "number"))
	if issue.Number == 0 {
		missingPage(w)
		return
	}
	p := r.issueView(issue)
	p.Refresh = p.Triggered && !request.URL.Query().Has("paused")
	p.render(w, http.StatusOK, "issue")
}

func (r *Repository) issueView(issue Issue) page {
	label := r.server.config.TriggerLabel
	closing := regexp.MustCompile(fmt.Sprintf(`(?i)\b(fix(e[sd])?|(close|resolve)[sd]?):? #%d\b`, issue.Number))
	return page{
		Title:        issue.Title,
		Repository:   r,
		Issue:        issue,
		Pulls:        slices.DeleteFunc(r.PullRequests(), func(p PullRequest) bool { return !closing.MatchString(p.Body) }),
		TriggerLabel: label,
		Triggered:    containsFold(issue.Labels, label),
	}
}

func pressTrigger(r *Repository, w http.ResponseWriter, request *http.Request) {
	issue, label := r.Issue(pathNumber(request, "number")), r.server.config.TriggerLabel
	if issue.Number == 0 || label == "" {
		missingPage(w)
		return
	}
	// Closing the tab must not leave a label whose event was never delivered.
	status, err := r.Label(context.WithoutCancel(request.Context()), issue.Number, label, Maintainer)
	if err == nil && status >= http.StatusMultipleChoices {
		err = fmt.Errorf("its receiver answered %d", status)
	}
	if err != nil {
		p := r.issueView(r.Issue(issue.Number))
		p.Problem = "The webhook did not get through: " + err.Error()
		p.render(w, http.StatusBadGateway, "issue")
		return
	}
	http.Redirect(w, request, strings.TrimSuffix(request.URL.Path, "/trigger"), http.StatusSeeOther)
}

func pullPage(r *Repository, w http.ResponseWriter, request *http.Request) {
	pulls := r.PullRequests()
	index := slices.IndexFunc(pulls, func(p PullRequest) bool { return p.Number == pathNumber(request, "number") })
	if index < 0 {
		missingPage(w)
		return
	}
	p := page{Title: pulls[index].Title, Repository: r, Pull: pulls[index]}
	var err error
	if p.Diff, err = r.diff(p.Pull.Base, p.Pull.Head); err != nil {
		p.Problem = "The changes cannot be shown: " + err.Error()
	}
	p.render(w, http.StatusOK, "pull")
}

func missingPage(w http.ResponseWriter) {
	page{Title: "Not found"}.render(w, http.StatusNotFound, "missing")
}

func (p page) render(w http.ResponseWriter, status int, name string) {
	var out bytes.Buffer
	if err := templates.ExecuteTemplate(&out, name+".html", p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w) // it fails only if the browser has gone
}
