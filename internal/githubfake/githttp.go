package githubfake

import (
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const preReceiveHook = `#!/bin/sh
[ -z "$PUSH_REFUSAL" ] && exit 0
cat >/dev/null
printf 'error: %s\n' "$PUSH_REFUSAL" >&2
exit 1
`

// hooksDir starts with a dot, as no owner's name can.
func (s *Server) hooksDir() string { return filepath.Join(s.config.Dir, ".hooks") }

func (s *Server) writeHook() error {
	if err := os.MkdirAll(s.hooksDir(), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.hooksDir(), "pre-receive"), []byte(preReceiveHook), 0o755)
}

func (s *Server) gitRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /{owner}/{repo}/info/refs", s.serveGit)
	mux.HandleFunc("POST /{owner}/{repo}/git-upload-pack", s.serveGit)
	mux.HandleFunc("POST /{owner}/{repo}/git-receive-pack", s.serveGit)
}

func (s *Server) serveGit(w http.ResponseWriter, request *http.Request) {
	if _, password, _ := request.BasicAuth(); !s.isToken(password) {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub stand-in"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	}
	owner, name := request.PathValue("owner"), request.PathValue("repo")
	s.mu.Lock()
	r := s.find(owner, strings.TrimSuffix(name, ".git"))
	var backend http.Handler
	if r != nil {
		backend = r.gitBackend()
	}
	s.mu.Unlock()
	if backend == nil {
		http.Error(w, "Repository not found.", http.StatusNotFound)
		return
	}

	// cgi refuses a chunked body, which git sends for a big push, only because it cannot state the
	// length. http-backend needs none: it reads to the end, and may answer while it does.
	request = request.Clone(request.Context())
	request.TransferEncoding = nil
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is
	request.Header.Del("Authorization")                  // cgi would put it in git's environment
	http.StripPrefix("/"+owner+"/"+name, backend).ServeHTTP(w, request)
	if path.Base(request.URL.Path) == "git-receive-pack" {
		s.announce()
	}
}

func (r *Repository) gitBackend() http.Handler {
	return &cgi.Handler{
		Path: r.server.gitPath,
		Dir:  r.GitDir,
		Args: []string{
			"-c", "core.hooksPath=" + r.server.hooksDir(),
			"-c", "http.receivePack=true",
			"-c", "receive.autoGC=false", // it would outlive the request
			"-c", "uploadpack.allowFilter=true",
			"-c", "uploadpack.allowAnySHA1InWant=true",
			"http-backend",
		},
		Env:    gitEnvironment("GIT_PROJECT_ROOT="+r.GitDir, "GIT_HTTP_EXPORT_ALL=1", "PUSH_REFUSAL="+r.pushRefusal),
		Stderr: io.Discard,
	}
}
