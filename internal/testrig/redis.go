package testrig

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// untilStdinCloses runs its arguments and ends them when standard input closes,
// so a test binary that panics or times out leaves no server behind.
const untilStdinCloses = `exec 3<&0; (read -r _ <&3; kill $$) >/dev/null 2>&1 & exec "$@" 2>&1`

// RedisURL starts an empty Redis for this test alone and returns its URL.
func RedisURL(t testing.TB) string {
	t.Helper()
	Programs(t, "redis-server")
	var err error
	// Another process can take the port before Redis binds it.
	for range 3 {
		port := freePort(t)
		if err = startRedis(t, port); err == nil {
			return "redis://127.0.0.1:" + port
		}
	}
	t.Fatal(err)
	return ""
}

func startRedis(t testing.TB, port string) error {
	t.Helper()
	cmd := exec.Command("sh", "-c", untilStdinCloses, "sh",
		"redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
	cmd.Dir = t.TempDir()
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_, _ = io.Copy(io.Discard, stdout)
		_ = cmd.Wait()
	})

	var log strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			return nil
		}
		fmt.Fprintln(&log, lines.Text())
	}
	return fmt.Errorf("redis-server did not start:\n%s", &log)
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	_, port, err := net.SplitHostPort(listener.Addr().String())
	require.NoError(t, err)
	return port
}
