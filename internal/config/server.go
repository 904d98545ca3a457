package config

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/queue"
)

// GitHub says which GitHub to talk to.
type GitHub struct {
	APIURL    string `name:"github-api-url" env:"GITHUB_API_URL" default:"https://api.github.com" help:"GitHub's REST API, used as given."`
	ServerURL string `name:"github-server-url" env:"GITHUB_SERVER_URL" default:"https://github.com" help:"The server that clones come from."`
}

// Access returns the server and its token, which may be empty.
func (g GitHub) Access() (github.Access, error) {
	access := github.Access{APIURL: g.APIURL, ServerURL: g.ServerURL, Token: os.Getenv(GitHubToken)}
	if (g.APIURL == "https://api.github.com") != (g.ServerURL == "https://github.com") {
		// One server's token must not go to another.
		return access, errors.New("GITHUB_API_URL and GITHUB_SERVER_URL belong together: set both or neither")
	}
	return access, cmp.Or(CheckURL("GITHUB_API_URL", g.APIURL), CheckURL("GITHUB_SERVER_URL", g.ServerURL))
}

// OpenQueue returns Redis if REDIS_URL is set, and otherwise a queue inside this process.
func OpenQueue(ctx context.Context) (queue.Queue, error) {
	if address := os.Getenv(RedisURL); address != "" {
		return queue.OpenRedis(ctx, address)
	}
	return queue.NewMemory(), nil
}

// LoadAdminToken returns FIXPOINT_ADMIN_TOKEN, or else a token that is generated once and kept in dataDir.
func LoadAdminToken(dataDir string) (token string, generated bool, err error) {
	if token := os.Getenv(AdminToken); token != "" {
		return token, false, nil
	}
	file := filepath.Join(dataDir, "admin-token")
	saved, err := os.ReadFile(file)
	if token = strings.TrimSpace(string(saved)); token == "" && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		token = rand.Text()
		err = os.WriteFile(file, []byte(token+"\n"), 0o600)
	}
	if err != nil {
		return "", false, fmt.Errorf("cannot keep the admin token in FIXPOINT_DATA_DIR; make that writable or set %s: %w", AdminToken, err)
	}
	return token, true, nil
}

// Listen opens an address, and returns the URL at which this machine reaches it.
func Listen(ctx context.Context, address string) (net.Listener, string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("cannot listen; choose another address with --listen: %w", err)
	}
	local := *listener.Addr().(*net.TCPAddr)
	if local.IP.IsUnspecified() {
		local.IP = net.IPv4(127, 0, 0, 1)
	}
	return listener, "http://" + local.String(), nil
}
