package sandbox_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

func TestADeadWorkersContainersGoAndNoOthers(t *testing.T) {
	r := dockerRig(t)
	if r.options.DataDir = os.Getenv("SANDBOX_TEST_DATA"); r.options.DataDir != "" {
		_, err := r.open(t).StartServices(t.Context(), r.image, []sandbox.Service{{Name: "db", Image: r.image, Command: []string{"sleep", "600"}, Ready: "true"}})
		require.NoError(t, err)
		fmt.Println("started")
		time.Sleep(10 * time.Minute)
	}
	r.options.DataDir = t.TempDir()
	worker := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	worker.Env = append(os.Environ(), "SANDBOX_TEST_DATA="+r.options.DataDir)
	printed := newSignal()
	worker.Stdout = printed
	require.NoError(t, worker.Start())
	<-printed
	locks, err := filepath.Glob(filepath.Join(r.options.DataDir, "sandboxes", "*.lock"))
	require.NoError(t, err)
	require.Len(t, locks, 1)
	doomed, stranger := strings.TrimSuffix(filepath.Base(locks[0]), ".lock"), rand.Text()

	engine := r.engine(t)
	count := func(owner string) int {
		found, err := engine.ContainerList(t.Context(), container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", sandbox.OwnerLabel+"="+owner))})
		require.NoError(t, err)
		return len(found)
	}
	// Made and never started, as when a worker dies between the two.
	for _, owner := range []string{doomed, stranger} {
		made, err := engine.ContainerCreate(t.Context(), &container.Config{Image: r.image, Cmd: []string{"true"}, Labels: map[string]string{sandbox.OwnerLabel: owner}}, nil, nil, nil, "")
		require.NoError(t, err)
		t.Cleanup(func() { _ = engine.ContainerRemove(context.Background(), made.ID, container.RemoveOptions{}) })
	}
	living := r.start(t, sandbox.Spec{})
	living.output(t, "touch /tmp/kept")
	require.Equal(t, 3, count(doomed), "a living worker's are left alone")

	require.NoError(t, worker.Process.Kill())
	require.Error(t, worker.Wait())
	require.Eventually(t, func() bool { return count(doomed) == 1 }, patience, 50*time.Millisecond, "the services go by themselves")
	r.open(t)
	assert.Zero(t, count(doomed))
	assert.NoFileExists(t, locks[0])
	assert.Equal(t, 1, count(stranger))
	living.output(t, "test -e /tmp/kept")
}
