package doctor

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/fixpoint-agent/fixpoint/internal/config"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
)

const tokenRemedy = "Set GITHUB_TOKEN to a token that may write the repository's contents, issues and pull requests."

// checkGitHub only reads. It does not ask who the user is, which an Actions token may not.
func (d Doctor) checkGitHub(ctx context.Context) finding {
	const addressRemedy = "Check GITHUB_API_URL and GITHUB_SERVER_URL, and this machine's way to them."
	access, err := d.GitHub.Access()
	if err != nil {
		return finding{failed, err.Error(), addressRemedy}
	}
	if access.Token == "" {
		return finding{skipped, "GITHUB_TOKEN is not set; only `serve` needs it", ""}
	}
	client, err := access.Client()
	if err != nil {
		return finding{failed, err.Error(), addressRemedy}
	}
	detail := access.APIURL + " accepts the token"
	if owner, name := d.origin(ctx, access.ServerURL); name != "" {
		repository, _, getErr := client.Repositories.Get(ctx, owner, name)
		push, stated := repository.GetPermissions()["push"]
		switch err = getErr; {
		case github.StatusCode(err) == http.StatusNotFound:
			return finding{failed, "the token cannot see " + owner + "/" + name, tokenRemedy}
		case stated && !push:
			return finding{failed, "the token can read " + owner + "/" + name + " but not push to it", tokenRemedy}
		}
		detail += " for " + owner + "/" + name
	} else if _, _, err = client.RateLimit.Get(ctx); github.StatusCode(err) == http.StatusNotFound {
		// An Enterprise server with no rate limit answers so, but then so does a wrong address.
		return finding{warned, access.APIURL + " answers, but did not confirm the token", "Name a clone of one of its repositories as DIR."}
	}
	switch {
	case github.StatusCode(err) == http.StatusUnauthorized, github.StatusCode(err) == http.StatusForbidden:
		return finding{failed, err.Error(), tokenRemedy}
	case err != nil:
		return finding{failed, err.Error(), addressRemedy}
	case os.Getenv(config.WebhookSecret) == "":
		return finding{warned, detail + ", but webhooks will be refused", "Set " + config.WebhookSecret + " to the webhook's secret."}
	}
	return finding{passed, detail, ""}
}

var remoteAddress = regexp.MustCompile(`^(?:\w+://)?(?:[^/]*@)?([^/:]+)(?::\d+)?[:/]([\w.-]+)/([\w.-]+?)(?:\.git)?/?$`)

// origin returns the repository that Dir was cloned from, if it is on the configured server.
func (d Doctor) origin(ctx context.Context, serverURL string) (owner, name string) {
	server, err := url.Parse(serverURL)
	if err != nil || d.Dir == "" {
		return "", ""
	}
	remote, _ := exec.CommandContext(ctx, "git", "-C", d.Dir, "config", "--local", "remote.origin.url").Output()
	if found := remoteAddress.FindStringSubmatch(strings.TrimSpace(string(remote))); found != nil && found[1] == server.Hostname() {
		return found[2], found[3]
	}
	return "", ""
}
