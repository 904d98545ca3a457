package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/docker/client"
)

// endpoint is where an engine listens, and the folder of its TLS files, if any.
type endpoint struct {
	host   string
	tlsDir string
}

// findEngine looks where the docker command does. The Go client alone knows no contexts.
func findEngine(host string) (endpoint, error) {
	if host = cmp.Or(host, os.Getenv(client.EnvOverrideHost)); host != "" {
		return endpoint{host: host, tlsDir: os.Getenv(client.EnvOverrideCertPath)}, nil
	}
	home, _ := os.UserHomeDir()
	// The leading slash keeps a user with no home from reading the working folder's .docker.
	configDir := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join("/", home, ".docker"))
	name, err := currentContext(configDir)
	if err != nil {
		return endpoint{}, err
	}
	if name == "" || name == "default" {
		return endpoint{host: client.DefaultDockerHost}, nil
	}
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints struct{ Docker struct{ Host string } }
	}
	if err := readJSON(filepath.Join(configDir, "contexts", "meta", id, "meta.json"), &meta); err != nil {
		return endpoint{}, fmt.Errorf("the Docker context %q cannot be read: %w", name, err)
	}
	return endpoint{host: meta.Endpoints.Docker.Host, tlsDir: filepath.Join(configDir, "contexts", "tls", id, "docker")}, nil
}

func currentContext(configDir string) (string, error) {
	if name := os.Getenv("DOCKER_CONTEXT"); name != "" {
		return name, nil
	}
	var config struct{ CurrentContext string }
	file := filepath.Join(configDir, "config.json")
	if err := readJSON(file, &config); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the Docker settings in %s cannot be read: %w", file, err)
	}
	return config.CurrentContext, nil
}

func readJSON(file string, into any) error {
	data, err := os.ReadFile(file)
	if err != nil || len(data) == 0 {
		return err
	}
	return json.Unmarshal(data, into)
}

func (e endpoint) connect() (*client.Client, error) {
	if strings.HasPrefix(e.host, "ssh://") {
		return nil, errors.New("an engine reached over SSH would not see this machine's folders")
	}
	options := []client.Opt{client.WithHost(e.host), client.WithAPIVersionNegotiation()}
	if ca, cert := e.tlsFile("ca.pem"), e.tlsFile("cert.pem"); ca != "" || cert != "" {
		options = append(options, client.WithTLSClientConfig(ca, cert, e.tlsFile("key.pem")))
	}
	return client.NewClientWithOpts(options...)
}

func (e endpoint) tlsFile(name string) string {
	if file := filepath.Join(e.tlsDir, name); e.tlsDir != "" && exists(file) {
		return file
	}
	return ""
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
