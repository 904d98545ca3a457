package environment_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/worker/environment"
)

func fetch(url string) string {
	return fmt.Sprintf(`python3 -c 'import urllib.request as r; print(r.urlopen("%s", timeout=60).read().decode())'`, url)
}

func TestALaterIncidentInstallsOnlyIfWhatSetupReadsHasChanged(t *testing.T) {
	t.Parallel()
	r := onBubblewrap(t)
	base := files{
		"app.py": "one", "package.json": "{}", "deps/list.in": "-r more.in", "deps/more.in": "", "tools/a.cfg": "",
		"scripts/setup.sh": "cat tools/*.cfg; cd deps; cat list.in >/fixpoint/deps/installed",
	}
	plan := r.plan("sh scripts/setup.sh")
	require.True(t, r.get(t, base, plan).Installed)
	for name, installs := range map[string]bool{
		"app.py": false, "docs/new.md": false,
		"package.json": true, "scripts/setup.sh": true, "deps/list.in": true, "deps/more.in": true, "tools/a.cfg": true, "speedups.c": true,
	} {
		changed := maps.Clone(base)
		changed[name] += "\n"
		env := r.get(t, changed, plan)
		assert.Equal(t, installs, env.Installed, name)
		assert.Contains(t, output(t, open(t, env), "cat /fixpoint/deps/installed"), "more.in")
	}
	assert.True(t, r.get(t, base, r.plan("sh scripts/setup.sh; true")).Installed)
}

func TestWorkersShareOneInstallation(t *testing.T) {
	t.Parallel()
	testrig.Programs(t, "python3")
	r := onBubblewrap(t)
	if dir := os.Getenv("ENVIRONMENT_TEST_CACHE"); dir != "" {
		r.Dir = dir
		env := r.get(t, nil, r.plan(os.Getenv("ENVIRONMENT_TEST_SETUP")))
		require.Equal(t, "package\n", output(t, open(t, env), "cat installed"))
		return
	}
	var downloads atomic.Int32
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		time.Sleep(time.Second) // For the other worker to arrive.
		_, _ = fmt.Fprint(w, "package")
	}))
	defer registry.Close()
	ended := make(chan error)
	for range 2 {
		worker := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		worker.Env = append(os.Environ(), "ENVIRONMENT_TEST_CACHE="+r.Dir, "ENVIRONMENT_TEST_SETUP="+fetch(registry.URL)+" >installed")
		worker.Stdout = os.Stderr
		go func() { ended <- worker.Run() }()
	}
	require.NoError(t, errors.Join(<-ended, <-ended))
	assert.EqualValues(t, 1, downloads.Load())
}

func TestTheLeastRecentlyUsedIsEvictedUnlessItIsInUse(t *testing.T) {
	t.Parallel()
	r := onBubblewrap(t)
	r.CacheBytes = 3_500_000
	get := func(name string) *environment.Environment {
		return r.get(t, nil, r.plan("head -c 1000000 /dev/urandom >/fixpoint/deps/"+name))
	}
	use := func(name string) (installed bool) {
		env := get(name)
		env.Close()
		return env.Installed
	}
	oldest := get("held")
	use("a")
	use("b")
	require.False(t, use("a"))
	use("c")

	assert.Len(t, r.folders(t), 3)
	output(t, open(t, oldest), "test -s /fixpoint/deps/held")
	assert.False(t, use("a"))
	assert.True(t, use("b"))
}

func TestNothingHalfBuiltIsCached(t *testing.T) {
	t.Parallel()
	r := onBubblewrap(t)
	const half = "touch /fixpoint/deps/half; "
	require.NoError(t, os.MkdirAll(filepath.Join(r.Dir, "of-a-dead-worker.partial", "deps"), 0o755))
	assert.Regexp(t, "(?s)exit code 3.*`setup:`.*no such version\n", r.refusal(t, nil, r.plan(half+"echo no such version; exit 3")))

	_, err := r.Get(t.Context(), files{}.repo(t), r.plan(half+"echo 503 Service Unavailable; exit 1"))
	require.ErrorContains(t, err, "FIXPOINT_SETUP_NETWORK")
	assert.NotErrorAs(t, err, new(*environment.Misconfigured), "an outage is worth a retry")

	repo := files{}.repo(t)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err = r.Get(ctx, repo, r.plan(half+"sleep 600"))
	require.Error(t, err)

	r.SetupTimeout = 300 * time.Millisecond
	assert.Regexp(t, "set-up did not finish.*FIXPOINT_SETUP_TIMEOUT", r.refusal(t, nil, r.plan(half+"sleep 600")))
	assert.Empty(t, r.folders(t))
}

func TestToolsFromSetupWorkOfflineAndDownloadsAreNotKept(t *testing.T) {
	t.Parallel()
	testrig.Programs(t, "npm")
	r := onBubblewrap(t)
	env := r.get(t, files{
		"tool/package.json": `{"name": "greet", "version": "1.0.0", "bin": "greet.js"}`,
		"tool/greet.js":     "#!/usr/bin/env node\nconsole.log('hello')\n",
	}, r.plan(`git tag made-by-setup && git log -1 && cd tool && tar czf /tmp/tool.tgz . && npm install --offline --no-audit --global /tmp/tool.tgz &&
		ls "$npm_config_cache"/_cacache && ln -s /bin/echo /fixpoint/deps/bin/say`))
	box := open(t, env)
	assert.Equal(t, "hello\nagain\n", output(t, box, "greet && say again && git tag && find /fixpoint /workspace -name _cacache"))
	assert.Contains(t, run(t, box, "", "touch /fixpoint/deps/new").Output, "Read-only")
}
