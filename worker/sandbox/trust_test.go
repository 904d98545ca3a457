package sandbox_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

func fetch(url string) string {
	return fmt.Sprintf(`python3 -c 'import urllib.request as r; print(r.urlopen("%s", timeout=20).read().decode())'`, url)
}

var greeting = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "hello") })

func TestASessionHasNothingOfTheHost(t *testing.T) {
	testrig.Programs(t, "python3")
	conform(t, func(t *testing.T, r rig) {
		t.Setenv("PLANTED_TOKEN", "planted-secret")
		b := r.start(t, sandbox.Spec{})
		t.Run("no network", func(t *testing.T) {
			server := httptest.NewServer(greeting)
			defer server.Close()
			assert.Contains(t, b.run(t, fetch(server.URL)).Output, "Connection refused")
			assert.NotRegexp(t, `(?m)^\s*(eth|en|wl|docker|veth)`, b.output(t, "cat /proc/net/dev"))
			assert.Empty(t, b.output(t, "tail -n +2 /proc/net/route"))
		})
		t.Run("a loopback of its own", func(t *testing.T) {
			b.output(t, `python3 -c 'import socket as s; l = s.create_server(("127.0.0.1", 0)); s.create_connection(("localhost", l.getsockname()[1]))'`)
		})
		t.Run("no privileges", func(t *testing.T) {
			status := b.output(t, "cat /proc/self/status /proc/1/status")
			assert.NotRegexp(t, `Cap(Inh|Prm|Eff|Amb):\s+0*[1-9a-f]`, status)
			assert.Equal(t, 2, strings.Count(status, "NoNewPrivs:\t1"))
			assert.NotRegexp(t, `(Uid|Gid|Groups):.*\b0\b`, status)
		})
		t.Run("none of the worker's environment", func(t *testing.T) {
			seen := b.run(t, "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline").Output
			assert.Contains(t, seen, "PATH=")
			assert.NotContains(t, seen, "planted-secret")
		})
		t.Run("no files of the host", func(t *testing.T) {
			here, err := filepath.Abs("trust_test.go")
			require.NoError(t, err)
			for _, path := range []string{here, folder(t, nil), filepath.Dir(b.tree), "/var/run/docker.sock"} {
				b.output(t, fmt.Sprintf("test ! -e %q", path))
			}
			assert.Empty(t, b.run(t, "find /run /var/run /tmp -type s 2>/dev/null").Output)
		})
		t.Run("an empty home", func(t *testing.T) {
			assert.Empty(t, b.output(t, "ls -A ~ && touch ~/file"))
		})
		t.Run("a read-only root", func(t *testing.T) {
			for _, path := range []string{"/file", "/etc/file", "/etc/passwd", "/usr/bin/file", "/dev/file"} {
				assert.NotZero(t, b.run(t, "touch "+path).ExitCode, path)
			}
			assert.Regexp(t, `(?m)^\S+ / \S+ ro[, ]`, b.output(t, "cat /proc/mounts"))
		})
		t.Run("a roomy /tmp that runs programs", func(t *testing.T) {
			b.output(t, `cp /bin/sh /tmp/sh && /tmp/sh -c true && test "$(df -Pk /tmp | awk 'NR == 2 { print $2 }')" -gt 1000000`)
		})
	})
}

func TestOnlySetupHasTheNetworkAndItsCertificates(t *testing.T) {
	testrig.Programs(t, "python3")
	conform(t, func(t *testing.T, r rig) {
		server := httptest.NewTLSServer(greeting)
		defer server.Close()
		r.options.SetupCABundle = filepath.Join(t.TempDir(), "ca.pem")
		bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		require.NoError(t, os.WriteFile(r.options.SetupCABundle, bundle, 0o600))

		setup := r.start(t, sandbox.Spec{Setup: true})
		assert.Equal(t, "hello\n", setup.output(t, fetch(server.URL)))
		assert.Equal(t, string(bundle)+string(bundle), setup.output(t, `cat "$PIP_CERT" "$NODE_EXTRA_CA_CERTS"`))
		setup.output(t, `test -r /etc/resolv.conf && test "$(id -u)" != 0`)

		ordinary := r.start(t, sandbox.Spec{})
		assert.Contains(t, ordinary.run(t, fetch(server.URL)).Output, "Connection refused")
		assert.NotContains(t, ordinary.output(t, "env"), "SSL_CERT_FILE")
	})
}

func TestFoldersPassBetweenSessionsAndTheWorker(t *testing.T) {
	conform(t, func(t *testing.T, r rig) {
		outside := folder(t, map[string]string{"file": "the host's"})
		tree, deps := folder(t, map[string]string{"src/old": "old\n", "odd\xff": ""}), folder(t, nil)
		require.NoError(t, os.Symlink(outside, filepath.Join(tree, "folder-link")))
		require.NoError(t, os.Symlink(filepath.Join(outside, "file"), filepath.Join(tree, "file-link")))

		setup := r.start(t, sandbox.Spec{Tree: tree, Mounts: []sandbox.Mount{{Source: deps, Target: "/fixpoint/deps", Writable: true}}})
		setup.output(t, "umask 077; mkdir /fixpoint/deps/lib; echo installed >/fixpoint/deps/lib/file; chmod -R a-w /fixpoint/deps/lib")
		require.NoError(t, setup.Close())

		b := r.start(t, sandbox.Spec{Tree: tree, Mounts: []sandbox.Mount{
			{Source: deps, Target: "/fixpoint/deps"},
			{Source: deps, Target: "/workspace/node_modules"},
			{Source: folder(t, nil), Target: "/fixpoint/scratch", Writable: true},
		}})
		assert.Equal(t, "installed\ninstalled\n", b.output(t, "cat /fixpoint/deps/lib/file node_modules/lib/file"))
		assert.Contains(t, b.run(t, "touch /fixpoint/deps/new").Output, "Read-only")
		assert.NotZero(t, b.run(t, "cat file-link").ExitCode)
		b.output(t, "touch /fixpoint/scratch/new && echo more >>src/old && echo made >src/new")

		write(t, tree, map[string]string{"src/new": "edited\n", "later/file": "added\n"})
		require.NoError(t, sandbox.Grant(tree))
		assert.Equal(t, "old\nmore\nedited\nadded\n", b.output(t, "cat src/old src/new later/file && rm -r later"))

		b.output(t, "mkdir -p locked/deep && touch locked/deep/file && chmod 000 locked/deep locked .")
		require.NoError(t, b.Close())
		for _, dir := range []string{tree, deps} {
			require.NoError(t, sandbox.RemoveAll(dir))
			assert.NoDirExists(t, dir)
		}
		assert.Equal(t, os.Geteuid(), owner(t, outside))
		assert.Equal(t, os.Geteuid(), owner(t, filepath.Join(outside, "file")))
	})
}

func TestABadSpecIsRefused(t *testing.T) {
	conform(t, func(t *testing.T, r rig) {
		driver, tree := r.open(t), folder(t, map[string]string{"file": ""})
		require.NoError(t, os.Symlink(folder(t, nil), filepath.Join(tree, "link")))
		for problem, spec := range map[string]sandbox.Spec{
			"path escapes":     {Tree: tree, Mounts: []sandbox.Mount{{Source: tree, Target: "/workspace/link/deps"}}},
			`mount ""`:         {},
			"no such file":     {Tree: filepath.Join(tree, "missing")},
			"must be a folder": {Tree: filepath.Join(tree, "file")},
			"absolute path":    {Tree: tree, Mounts: []sandbox.Mount{{Source: tree, Target: "deps"}}},
			`"A;B"`:            {Tree: tree, Env: map[string]string{"A;B": ""}},
		} {
			spec.Image = r.image
			_, err := driver.Start(t.Context(), spec)
			assert.ErrorContains(t, err, problem)
		}
	})
}
