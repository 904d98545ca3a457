package sandbox_test

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

// useContexts writes Docker settings as "docker context create" does, and returns their folder.
func useContexts(t *testing.T, current string, hosts map[string]string) string {
	files := map[string]string{"config.json": fmt.Sprintf(`{"currentContext": %q}`, current)}
	for name, host := range hosts {
		files["contexts/meta/"+contextID(name)+"/meta.json"] = fmt.Sprintf(`{"Name": %q, "Endpoints": {"docker": {"Host": %q}}}`, name, host)
	}
	dir := folder(t, files)
	t.Setenv("DOCKER_CONFIG", dir)
	for _, name := range []string{"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CERT_PATH"} {
		t.Setenv(name, "")
	}
	return dir
}

func contextID(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

func TestTheEngineIsFoundAsTheDockerCommandFindsIt(t *testing.T) {
	engine, nothing := testrig.DockerHost(t), noEngine(t)
	docker := rig{options: sandbox.Options{Kind: sandbox.Docker}}
	useContexts(t, "desktop-linux", map[string]string{"desktop-linux": engine, "stopped": nothing})
	docker.open(t)

	t.Setenv("DOCKER_CONTEXT", "stopped")
	requireRefusal(t, docker.options, nothing)
	t.Setenv("DOCKER_CONTEXT", "unknown")
	requireRefusal(t, docker.options, `context "unknown"`)

	t.Setenv("DOCKER_HOST", engine)
	docker.open(t)
	requireRefusal(t, sandbox.Options{Kind: sandbox.Docker, DockerHost: nothing}, nothing)
}

func TestAContextsTLSFilesAreUsed(t *testing.T) {
	engine := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "{}") }))
	engine.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	engine.StartTLS()
	defer engine.Close()
	key, err := x509.MarshalPKCS8PrivateKey(engine.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: engine.Certificate().Raw}))
	dir := useContexts(t, "secure", map[string]string{"secure": "tcp://" + engine.Listener.Addr().String()})
	write(t, dir+"/contexts/tls/"+contextID("secure")+"/docker", map[string]string{
		"ca.pem": certificate, "cert.pem": certificate,
		"key.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})

	assert.Equal(t, "docker", rig{options: sandbox.Options{Kind: sandbox.Docker}}.open(t).Name())
}

func TestOnlyToolchainAndStartPull(t *testing.T) {
	// The engine is a stand-in here, so that no test makes a real one reach for a registry.
	var pulls atomic.Int32
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Query().Get("tag") == "broken":
			_, _ = fmt.Fprint(w, `{"status": "Downloading"} {"errorDetail": {"message": "the disk is full"}}`)
		case strings.HasSuffix(r.URL.Path, "/images/create"):
			pulls.Add(1)
		case strings.Contains(r.URL.Path, "/images/") && pulls.Load() == 0:
			http.NotFound(w, r)
		default:
			_, _ = fmt.Fprint(w, `{"Id": "sha256:pulled"}`)
		}
	}))
	defer engine.Close()
	t.Setenv("DOCKER_CERT_PATH", "")
	driver := rig{options: sandbox.Options{Kind: sandbox.Docker, DockerHost: "tcp://" + engine.Listener.Addr().String()}}.open(t)

	has, err := driver.HasImage(t.Context(), "app:1")
	require.NoError(t, err)
	assert.False(t, has)
	_, err = driver.Start(t.Context(), sandbox.Spec{Image: "app:broken"})
	require.ErrorContains(t, err, "the disk is full")
	_, err = driver.Toolchain(t.Context(), "")
	require.ErrorContains(t, err, "FIXPOINT_IMAGE")
	assert.Zero(t, pulls.Load())

	for range 2 {
		toolchain, err := driver.Toolchain(t.Context(), "app:1")
		require.NoError(t, err)
		assert.Equal(t, "sha256:pulled", toolchain)
	}
	assert.EqualValues(t, 1, pulls.Load())
}

func TestAnImagesPathMattersButNotItsEntrypointOrUser(t *testing.T) {
	r := dockerRig(t)
	engine, ctx := r.engine(t), context.WithoutCancel(t.Context())
	base, err := engine.ContainerCreate(ctx, &container.Config{Image: r.image, Cmd: []string{"true"}}, nil, nil, nil, "")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.ContainerRemove(ctx, base.ID, container.RemoveOptions{})) })
	name := "fixpoint-test-entrypoint:" + strings.ToLower(rand.Text())
	_, err = engine.ContainerCommit(ctx, base.ID, container.CommitOptions{Reference: name, Changes: []string{
		`ENTRYPOINT ["/bin/false"]`, "USER root", "WORKDIR /missing", "ENV PATH=/image/bin:/usr/bin:/bin HOME=/root",
	}})
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := engine.ImageRemove(ctx, name, image.RemoveOptions{})
		require.NoError(t, err)
	})

	b := r.start(t, sandbox.Spec{Image: name})
	assert.Equal(t, "/image/bin:/usr/bin:/bin\n", b.output(t, `test "$(id -u)" != 0 && touch ~/file && echo "$PATH"`))
	has, err := r.open(t).HasImage(ctx, name)
	require.NoError(t, err)
	assert.True(t, has)
}

func TestALostContainerIsReplacedAndCloseRemovesIt(t *testing.T) {
	r := dockerRig(t)
	engine, b := r.engine(t), r.start(t, sandbox.Spec{})
	kill := func() {
		found := containers(t, engine, b.tree)
		require.Len(t, found, 1)
		require.NoError(t, engine.ContainerRemove(t.Context(), found[0].ID, container.RemoveOptions{Force: true}))
	}
	kill()
	assert.Equal(t, "once\n", b.output(t, "echo once >>file; cat file"))

	printed, failed := newSignal(), make(chan error)
	go func() {
		_, err := b.Run(t.Context(), sandbox.Command{Script: "echo running; sleep 600", Stream: printed})
		failed <- err
	}()
	<-printed
	kill()
	require.ErrorContains(t, <-failed, "ended during a command", "broken infrastructure is no failing test")
	assert.Equal(t, "once\n", b.output(t, "cat file"))

	require.NoError(t, b.Close())
	assert.Empty(t, containers(t, engine, b.tree))
}

func TestSetupNeedsANetworkThatTheEngineHas(t *testing.T) {
	r := dockerRig(t)
	spec := sandbox.Spec{Image: r.image, Tree: folder(t, nil), Setup: true}
	r.options.SetupNetwork = "no-such-network"
	_, err := r.open(t).Start(t.Context(), spec)
	require.ErrorContains(t, err, "FIXPOINT_SETUP_NETWORK")

	r.options.SetupNetwork = ""
	if _, err := r.engine(t).NetworkInspect(t.Context(), "bridge", network.InspectOptions{}); err != nil {
		_, err = r.open(t).Start(t.Context(), spec)
		require.ErrorContains(t, err, "FIXPOINT_SETUP_NETWORK")
		return
	}
	r.start(t, spec)
	assert.Equal(t, "bridge", containers(t, r.engine(t), spec.Tree)[0].HostConfig.NetworkMode)
}
