package main

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"

	"github.com/fixpoint-agent/fixpoint/internal/config"
	"github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

func TestAWrongSettingIsOneLineThatNamesIt(t *testing.T) {
	t.Parallel()
	routes := http.NewServeMux()
	routes.HandleFunc("/worker/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	orchestrator, model := httptest.NewServer(routes), []string{"LLM_BASE_URL=http://127.0.0.1:1", "LLM_MODEL=any"}
	defer orchestrator.Close()
	worker := []string{"REDIS_URL=redis://127.0.0.1:1", "FIXPOINT_URL=" + orchestrator.URL, "FIXPOINT_WORKER_TOKEN=a-worker-token"}
	for _, c := range []struct {
		command, names string
		env            []string
	}{
		{"serve", "FIXPOINT_LEASE", []string{"FIXPOINT_LEASE=30"}},
		{"serve", "FIXPOINT_MAX_STEPS", []string{"FIXPOINT_MAX_STEPS=0"}},
		{"serve", "LLM_PRICE_INPUT", []string{"FIXPOINT_MAX_COST=2"}},
		{"serve", "LLM_MODEL", []string{"LLM_BASE_URL=http://127.0.0.1:1"}},
		{"serve", "LLM_BASE_URL", []string{"LLM_API_KEY=a-model-key"}},
		{"serve", "GITHUB_TOKEN", []string{"GITHUB_WEBHOOK_SECRET=a-secret"}},
		{"serve", "GITHUB_SERVER_URL", []string{"GITHUB_API_URL=http://127.0.0.1:1"}},
		{"serve", "MONGO_URL", []string{"MONGO_URL=postgres://user:hidden-password@127.0.0.1:1"}},
		{"serve", "REDIS_URL", []string{"REDIS_URL=127.0.0.1:1"}},
		{"serve", "FIXPOINT_SANDBOX", []string{"FIXPOINT_SANDBOX=none"}},
		{"serve", "FIXPOINT_DATA_DIR", []string{"FIXPOINT_DATA_DIR=/dev/null/x"}},
		{"worker", "REDIS_URL", worker[1:]},
		{"worker", "FIXPOINT_URL", []string{worker[0], worker[2]}},
		{"worker", "FIXPOINT_WORKER_TOKEN", worker[:2]},
		{"worker", "LLM_BASE_URL", worker},
		{"worker", "rejected FIXPOINT_WORKER_TOKEN", slices.Concat(worker, model)},
		{"worker", "no orchestrator answers at FIXPOINT_URL", slices.Concat(worker, model, []string{"FIXPOINT_URL=" + orchestrator.URL + "/api"})},
	} {
		result := fixpoint(t, t.TempDir(), c.env, c.command)
		assert.Equal(t, 2, result.exit, c)
		assert.Regexp(t, `^fixpoint: [^\n]*`+c.names+`[^\n]*\n$`, result.stderr)
		assert.NotContains(t, result.stderr, "hidden-password")
	}
}

func TestDotenvIsReadAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	for _, content := range []string{
		"FIXPOINT_LEASE=soon",
		"\ufeffFIXPOINT_LEASE=soon\r\n",
		"# The lease\n\nFIXPOINT_MAX_STEPS=\nexport FIXPOINT_LEASE = \"soon\"  # why\n",
		"FIXPOINT_LEASE='soon'   \r\n\r\n",
	} {
		assert.Contains(t, fixpoint(t, repairtest.Files{".env": content}.Write(t), nil, "serve").stderr, `FIXPOINT_LEASE="soon"`, "%q", content)
	}
	broken := fixpoint(t, repairtest.Files{".env": "A=1\nGITHUB_TOKEN=\"never-closed\n"}.Write(t), nil, "worker")
	assert.Equal(t, "fixpoint: .env, line 2: write NAME=value, and close every quote\n", broken.stderr)

	overridden := fixpoint(t, repairtest.Files{".env": "FIXPOINT_LEASE=soon"}.Write(t), []string{"FIXPOINT_LEASE=later"}, "serve")
	assert.Contains(t, overridden.stderr, "later")
}

func TestTheDocsHaveEverySettingAndNoSecretIsAFlag(t *testing.T) {
	page := read(t, "../../docs/settings.md")
	known := config.Secrets()
	for _, name := range known {
		assert.Contains(t, page, "`"+name+"`")
	}
	_ = kong.Visit(newParser().Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && len(flag.Envs) > 0 {
			name := flag.Envs[0]
			assert.NotContains(t, config.Secrets(), name)
			row := regexp.MustCompile("(?m)^\\| `" + name + "` .*").FindString(page)
			assert.Contains(t, row, "`--"+flag.Name+"`", name)
			assert.Contains(t, row, flag.Default, name)
			known = append(known, name)
		}
		return next(nil)
	})
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `--").FindAllStringSubmatch(page, -1) {
		assert.True(t, slices.Contains(known, row[1]), "%s is documented and does not exist", row[1])
	}
}
