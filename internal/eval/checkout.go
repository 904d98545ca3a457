package eval

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// checkout returns an instance's base, kept in dir, with none of the commits that came after it.
func (e Eval) checkout(ctx context.Context, in Instance, dir string) (repo *workspace.Repo, err error) {
	switch {
	case in.files != nil:
		folder := filepath.Join(dir, "files")
		if err := os.CopyFS(folder, in.files); err != nil {
			return nil, err
		}
		repo, err = workspace.Snapshot(ctx, dir, folder)
	case in.BaseCommit == "":
		repo, err = workspace.Snapshot(ctx, dir, in.Repo)
	default:
		repo, err = e.fetch(ctx, in, dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot check out %s: %w", in.Repo, err)
	}
	// Caches are kept apart by origin, and what was built from a later commit could give the fix away.
	repo.Origin = in.Repo + "@" + repo.TreeID
	return repo, nil
}

// fetch gives the instance a mirror of its own, because a sandbox sees all that its mirror holds.
func (e Eval) fetch(ctx context.Context, in Instance, dir string) (*workspace.Repo, error) {
	own := workspace.Mirror{Dir: filepath.Join(dir, "mirror.git"), Remote: workspace.Remote{URL: in.Repo}}
	if filepath.IsAbs(in.Repo) {
		revision, err := workspace.FindRevision(ctx, in.Repo, in.BaseCommit)
		if err != nil {
			return nil, err
		}
		return own.Open(ctx, dir, "", revision.Commit)
	}
	if githubName.MatchString(in.Repo) {
		own.Remote = workspace.Remote{URL: e.GitHub.CloneURL(in.Repo), Token: e.GitHub.Token}
	}
	// All instances of a repository share one download.
	name := fmt.Sprintf("eval-%.8x.git", sha256.Sum256([]byte(own.Remote.URL)))
	shared := workspace.Mirror{Dir: filepath.Join(e.Pipeline.DataDir, "mirrors", name), Remote: own.Remote}
	repo, err := shared.Open(ctx, filepath.Join(dir, "shared"), "", in.BaseCommit)
	if err != nil {
		return nil, err
	}
	// Submodules are found from the repository's real address.
	if repo.BlobID(".gitmodules") == "" {
		own.Remote = workspace.Remote{URL: shared.Dir}
	}
	return own.Open(ctx, dir, "", in.BaseCommit)
}

// configured is a repository with the .fixpoint.yml that its instance gives, if it gives one.
type configured struct {
	project.Files
	config map[string]any
}

func (c configured) ReadFile(ctx context.Context, name string) (string, error) {
	if name != project.ConfigFile || c.config == nil {
		return c.Files.ReadFile(ctx, name)
	}
	asYAML, err := json.Marshal(c.config)
	return string(asYAML), err
}
