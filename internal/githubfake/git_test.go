package githubfake_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
)

// checkout runs real git in a folder of its own, with a password for the stand-in.
type checkout struct {
	t        *testing.T
	dir      string
	password string
}

func (c checkout) try(args ...string) (string, error) {
	credentials := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + c.password))
	command := exec.CommandContext(c.t.Context(), "git", append([]string{
		"-c", "user.name=" + githubfake.Bot, "-c", "user.email=bot@example.invalid",
	}, args...)...)
	command.Dir = c.dir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic " + credentials,
	}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c checkout) git(args ...string) string {
	c.t.Helper()
	output, err := c.try(args...)
	require.NoError(c.t, err, output)
	return output
}

func (c checkout) commit(path, content string) {
	c.t.Helper()
	require.NoError(c.t, os.WriteFile(filepath.Join(c.dir, path), []byte(content), 0o644))
	c.git("add", path)
	c.git("commit", "-m", "Add "+path)
}

func (f fixture) clone(t *testing.T, repo *githubfake.Repository) checkout {
	t.Helper()
	c := checkout{t, t.TempDir(), f.server.Access().Token}
	c.git("clone", f.server.Access().CloneURL(repo.FullName), ".")
	return c
}

func TestCloneHasTheFilesAsGiven(t *testing.T) {
	f := setUp(t)
	repo, err := f.server.CreateRepository("demo/odd.js", "release/1", fstest.MapFS{
		".gitignore":   {Data: []byte("*\n")},
		".git/config":  {Data: []byte("not copied")},
		"bin/run":      {Data: []byte("#!/bin/sh\n"), Mode: 0o755},
		"link":         {Data: []byte("bin/run"), Mode: fs.ModeSymlink},
		`a "name".txt`: {},
	})
	require.NoError(t, err)
	c := f.clone(t, repo)
	assert.Equal(t, "release/1\n", c.git("branch", "--show-current"))
	assert.Regexp(t, `^100755 .*bin/run\n120000 .*link\n$`, c.git("ls-files", "--stage", "bin", "link"))

	files, err := repo.Files("release/1")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{".gitignore": "*\n", "bin/run": "#!/bin/sh\n", "link": "bin/run", `a "name".txt`: ""}, files)
}

func TestBadRepositoriesAreRefused(t *testing.T) {
	f := setUp(t)
	for _, bad := range []struct{ fullName, branch, reason string }{
		{"shop", "main", "owner/name"},
		{"../shop", "main", "owner/name"},
		{"DEMO/shop", "main", "exists already"},
		{"demo/new", "two words", "branch name"},
	} {
		_, err := f.server.CreateRepository(bad.fullName, bad.branch, fstest.MapFS{})
		assert.ErrorContains(t, err, bad.reason)
	}
	_, err := f.server.CreateRepository("demo/new", "main", fstest.MapFS{})
	assert.NoError(t, err)
}

func TestGitNeedsTheToken(t *testing.T) {
	f := setUp(t)
	c := f.clone(t, f.repo)
	output, err := c.try("ls-remote", f.server.Access().CloneURL("demo/other"))
	require.Error(t, err)
	assert.Contains(t, output, "not found")

	c.password = "wrong"
	for _, args := range [][]string{{"fetch"}, {"push", "origin", "HEAD:fix"}} {
		output, err := c.try(args...)
		require.Error(t, err)
		assert.Contains(t, output, "could not read Username")
	}
}

func TestBigPushArrivesAndWakesWait(t *testing.T) {
	f := setUp(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	waited := make(chan error, 1)
	go func() {
		waited <- f.server.Wait(ctx, func() bool {
			branches, err := f.repo.Branches()
			return err == nil && branches["fix"] != ""
		})
	}()

	noise := make([]byte, 3<<20) // past http.postBuffer, so that git sends it in chunks
	_, _ = rand.Read(noise)
	c := f.clone(t, f.repo)
	c.commit("noise", string(noise))
	c.git("push", "origin", "HEAD:fix")
	require.NoError(t, <-waited)

	files, err := f.repo.Files("fix")
	require.NoError(t, err)
	assert.True(t, files["noise"] == string(noise), "the file differs")
}

func TestWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, setUp(t).server.Wait(ctx, func() bool { return false }), context.Canceled)
}

func TestCommitBySomeoneElseIsFetched(t *testing.T) {
	f := setUp(t)
	c := f.clone(t, f.repo)
	id, err := f.repo.Commit("trunk", githubfake.Reporter, "Add notes", map[string]string{"docs/notes.md": "Hello\n"})
	require.NoError(t, err)
	c.git("pull", "--ff-only")
	assert.Equal(t, id+" reporter Add notes\n", c.git("log", "-1", "--format=%H %an %s"))
	assert.Equal(t, "cart.py\ndocs/notes.md\n", c.git("ls-files"))
}

func TestPushesCanBeRefused(t *testing.T) {
	f := setUp(t)
	c := f.clone(t, f.repo)
	f.repo.RefusePushes("GH013: Repository rule violations found")
	output, err := c.try("push", "origin", "HEAD:fix")
	require.Error(t, err)
	assert.Contains(t, output, "remote: error: GH013: Repository rule violations found")
	assert.Contains(t, output, "[remote rejected]")

	f.repo.RefusePushes("")
	assert.Contains(t, c.git("push", "origin", "HEAD:fix"), "[new branch]")
}

func TestHostGitConfigurationHasNoSay(t *testing.T) {
	home := t.TempDir()
	broken := filepath.Join(home, ".gitconfig")
	require.NoError(t, os.WriteFile(broken, []byte("[not a configuration"), 0o644))
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", broken)
	t.Setenv("GIT_CONFIG_SYSTEM", broken)
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(home, "missing"))

	f := setUp(t)
	assert.Contains(t, f.clone(t, f.repo).git("push", "origin", "HEAD:fix"), "[new branch]")
}
