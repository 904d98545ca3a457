package environment_test

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/worker/environment"
)

const password = "open-sesame-please"

// privateIndex serves one Python package to whoever knows the password.
func privateIndex(w http.ResponseWriter, r *http.Request) {
	if _, given, _ := r.BasicAuth(); given != password {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if !strings.HasSuffix(r.URL.Path, ".whl") {
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprint(w, `<a href="/inhouse-1-py3-none-any.whl">1</a>`)
		return
	}
	wheel := zip.NewWriter(w)
	for name, content := range (files{
		"inhouse.py": "print('private')", "inhouse-1.dist-info/RECORD": "",
		"inhouse-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: inhouse\nVersion: 1\n",
		"inhouse-1.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
	}) {
		file, _ := wheel.Create(name)
		_, _ = fmt.Fprint(file, content)
	}
	_ = wheel.Close()
}

func TestACredentialExistsDuringSetupOnly(t *testing.T) {
	t.Parallel()
	r, registry := onDocker(t), httptest.NewServer(http.HandlerFunc(privateIndex))
	defer registry.Close()
	r.Credentials = map[string]string{"PIP_INDEX_URL": strings.Replace(registry.URL, "//", "//ci:"+password+"@", 1)}
	r.Npmrc = "//registry.example/:_authToken=" + password + "-too"
	// The second copy lies across the end of the first megabyte, which is where a read ends.
	env := r.get(t, nil, r.plan(`python3 -m pip install --user inhouse && cp ~/.npmrc . && chmod 400 .npmrc &&
		{ head -c 1048560 /dev/zero; echo "$PIP_INDEX_URL" | cut -c 4-; } >/fixpoint/deps/record`))

	seen := output(t, open(t, env), "python3 -m inhouse; env; ls -A ~; cat .npmrc")
	assert.Regexp(t, `(?s)^private\n.*_authToken=xxx`, seen)
	assert.NotContains(t, seen, "PIP_INDEX_URL")
	found, err := exec.Command("grep", "-rl", password, r.Dir).CombinedOutput()
	require.EqualError(t, err, "exit status 1", "%s", found)

	said := r.refusal(t, nil, r.plan("env; cat ~/.npmrc; exit 1"))
	assert.Contains(t, said, "[REDACTED]")
	assert.NotContains(t, said, password)
}

func TestOnlySetupUsesTheProxyAndTheNetrc(t *testing.T) {
	t.Parallel()
	testrig.Programs(t, "python3")
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprint(w, "proxied ", r.URL.Path) }))
	defer proxy.Close()
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	r := onBubblewrap(t)
	r.Proxy, r.Netrc = map[string]string{"http_proxy": proxy.URL}, "machine registry.example login it's-me password "+password
	box := open(t, r.get(t, nil, r.plan(fetch(target.URL+"/package")+" >got; cut -d ' ' -f 4 ~/.netrc >>got")))
	assert.Equal(t, "proxied /package\nit's-me\n", output(t, box, `cat got; printf %s "$http_proxy"; ls -A ~`))
}

func TestSecretsAreToldFromWhatGoesWithThem(t *testing.T) {
	secrets := environment.Settings{
		Proxy: map[string]string{"https_proxy": "http://someone:proxy%2Fsecret@proxy.example", "no_proxy": "intranet.example"},
		Credentials: map[string]string{
			"NPM_TOKEN": "plain-secret", "GOPRIVATE": "code.example/shop", "UV_INDEX_USERNAME": "build-robot", "UV_NATIVE_TLS": "true",
			"GOPROXY":       "https://lone-secret@modules.example,direct",
			"COMPOSER_AUTH": `{"http-basic": {"php.example": {"username": "build-robot", "password": "json-secret"}}}`,
		},
		Netrc: "machine a.example\n  login me\n  password netrc-secret\n",
	}.Secrets()
	assert.Subset(t, secrets, []string{"proxy/secret", "proxy%2Fsecret", "plain-secret", "lone-secret", "json-secret", "netrc-secret"})
	assert.NotRegexp(t, "example|robot|true", strings.Join(secrets, " "))
}
