package llm_test

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

const key = "key-for-the-tests"

type object = map[string]any

// request is what a server was sent.
type request struct {
	gjson.Result
	path   string
	header http.Header
}

// answer is what a server says. A body that is not a string is sent as JSON.
type answer struct {
	status     int
	body       any
	retryAfter string
}

func refuse(status int, message string) *answer {
	return &answer{status: status, body: object{"error": object{"message": message}}}
}

// server is a provider on loopback.
type server struct {
	url string

	mu   sync.Mutex
	seen []request
}

func serve(t *testing.T, respond func(r request, number int) *answer) *server {
	t.Helper()
	s := &server{}
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.seen = append(s.seen, request{gjson.ParseBytes(body), r.URL.Path, r.Header})
		a := respond(s.seen[len(s.seen)-1], len(s.seen))
		w.Header().Set("Content-Type", "application/json")
		// An idle connection would keep synctest's clock from moving.
		w.Header().Set("Connection", "close")
		if a.retryAfter != "" {
			w.Header().Set("Retry-After", a.retryAfter)
		}
		w.WriteHeader(cmp.Or(a.status, http.StatusOK))
		if raw, ok := a.body.(string); ok {
			_, _ = io.WriteString(w, raw)
		} else {
			_ = json.NewEncoder(w).Encode(a.body)
		}
	}))
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

// inTurn serves the answers in order, and the last for ever.
func inTurn(t *testing.T, answers ...*answer) *server {
	t.Helper()
	return serve(t, func(_ request, number int) *answer { return answers[min(number, len(answers))-1] })
}

func (s *server) requests() []request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

func (s *server) endpoint(provider string) llm.Endpoint {
	return llm.Endpoint{Provider: provider, BaseURL: s.url + "/v1", APIKey: key, Model: "a-model-nobody-has-heard-of", Timeout: time.Minute}
}

var (
	readSpec = llm.ToolSpec{Name: "read", Description: "Read.", Parameters: json.RawMessage(
		`{"type":"object","properties":{"path":{"type":"string"},"line":{"type":"integer"}},"required":["path"]}`)}
	hello = llm.Request{Messages: []llm.Message{{Role: llm.System, Text: "Be brief."}, {Role: llm.User, Text: "Hello."}}, Tools: []llm.ToolSpec{readSpec}}
)

func chatAnswer(message object) *answer {
	return &answer{body: object{
		"choices": []object{{"message": message, "finish_reason": "stop"}},
		"usage":   object{"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
	}}
}
