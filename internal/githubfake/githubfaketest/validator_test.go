package githubfaketest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
)

// spy keeps the failures that would have failed a test.
type spy struct {
	testing.TB
	failures chan string
}

func (s spy) Errorf(format string, args ...any) { s.failures <- fmt.Sprintf(format, args...) }

func newSpy(t *testing.T) spy {
	if _, err := loadDescription(); errors.Is(err, fs.ErrNotExist) {
		t.Skip("GitHub's OpenAPI description is not beside the checkout")
	}
	return spy{t, make(chan string, 8)}
}

func TestValidator(t *testing.T) {
	for name, c := range map[string]struct {
		call, body string
		status     int
		reply      string
		failure    string
	}{
		"absent required fields": {"GET /issues/1", "", 200, `{"title": "x", "body": null, "labels": [{"name": "a"}]}`, ""},
		"bare list of labels":    {"POST /issues/1/labels", `["bug"]`, 200, `[]`, ""},
		"unlisted 401":           {"GET /issues/1", "", 401, `{"message": "Bad credentials"}`, ""},

		"unknown route":       {"GET /isues/1", "", 200, `{}`, "no matching operation"},
		"unknown method":      {"PUT /pulls/1", "", 200, `{}`, "method not allowed"},
		"bad path parameter":  {"GET /issues/one", "", 200, `{}`, "issue_number"},
		"bad query value":     {"GET /pulls?state=merged", "", 200, `[]`, "state"},
		"unknown query":       {"GET /pulls?branch=fix", "", 200, `[]`, `unknown query parameter "branch"`},
		"missing body field":  {"POST /pulls", `{"head": "fix"}`, 201, `{}`, "base"},
		"mistyped body field": {"POST /issues/1/comments", `{"body": 1}`, 201, `{}`, "string"},
		"unknown body field":  {"PATCH /pulls/1", `{"draft": false}`, 200, `{}`, "body.draft: unknown field"},
		"unwanted body":       {"GET /pulls/1", `{}`, 200, `{}`, "takes no body"},

		"unknown reply field":    {"GET /pulls", "", 200, `[{"head": {"branch": "x"}}]`, "body[0].head.branch: unknown field"},
		"unknown in alternative": {"GET /issues/1", "", 200, `{"labels": [{"colour": "x"}]}`, "colour: unknown field"},
		"mistyped reply field":   {"GET /issues/1", "", 200, `{"user": {"id": "1"}}`, "body.user.id: value must be an integer"},
		"null reply field":       {"GET /issues/1", "", 200, `{"title": null}`, "body.title"},
		"object for a list":      {"GET /pulls", "", 200, `{}`, "must not be an object"},
		"unknown refusal field":  {"GET /pulls", "", 404, `{"error": "x"}`, "body.error: unknown field"},
		"undescribed status":     {"GET /issues/1", "", 201, `{}`, "status 201 is not described"},
	} {
		t.Run(name, func(t *testing.T) {
			spy := newSpy(t)
			method, path, _ := strings.Cut(c.call, " ")
			request := httptest.NewRequest(method, githubfake.APIPath+"/repos/demo/shop"+path, strings.NewReader(c.body))
			request.Header.Set("Content-Type", jsonType)
			reply := httptest.NewRecorder()
			validated(spy, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.reply)
			})).ServeHTTP(reply, request)

			assert.Equal(t, c.reply, reply.Body.String())
			if c.failure != "" {
				require.Len(t, spy.failures, 1)
				assert.Contains(t, <-spy.failures, c.failure)
			}
			assert.Empty(t, spy.failures)
		})
	}
}

func TestStartFailsTheTestOnAWrongRequest(t *testing.T) {
	spy := newSpy(t)
	client, err := Start(spy).Access().Client()
	require.NoError(t, err)
	_, _, err = client.Reactions.CreateIssueReaction(t.Context(), "demo", "shop", 1, "wave")
	require.Error(t, err)
	require.Len(t, spy.failures, 1)
	assert.Contains(t, <-spy.failures, "/issues/1/reactions")
}
