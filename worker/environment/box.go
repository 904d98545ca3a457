package environment

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/otiai10/copy"

	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// Where a sandbox sees the installed dependencies, read-only, and a writable folder of its own.
const (
	depsPath    = "/fixpoint/deps"
	ScratchPath = "/fixpoint/scratch"
)

const (
	goCacheFolder = "go-build"
	prelude       = `export PATH="` + depsPath + `/python/bin:$PATH"` + "\n"
)

// variables point the package managers at the dependency folder. buildCache is the folder under
// which Go may write: a proof must not reuse what was compiled in the model's sandbox.
func variables(plan project.Plan, buildCache string) map[string]string {
	env := map[string]string{
		"CI": "true", "NO_COLOR": "1",
		"PYTHONUSERBASE": depsPath + "/python", "PIP_BREAK_SYSTEM_PACKAGES": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1",
		// Python takes bytecode to be fresh when an edit keeps a file's size and second.
		"PYTHONDONTWRITEBYTECODE": "1",
		"GOMODCACHE":              depsPath + "/go-mod", "GOCACHE": buildCache + "/" + goCacheFolder,
		"npm_config_update_notifier": "false",
	}
	maps.Copy(env, plan.Env)
	return env
}

// Box is a fresh work tree in a fresh sandbox.
type Box struct {
	Tree *workspace.Tree
	// Scratch is the host's side of ScratchPath.
	Scratch *os.Root

	dir     string
	session sandbox.Session
}

// Open starts a sandbox, with no network, on a clean checkout of the base plus a patch.
func (e *Environment) Open(ctx context.Context, patch workspace.Patch) (_ *Box, err error) {
	box := &Box{dir: e.repo.NewDir("box")}
	defer func() {
		if err != nil {
			box.Close()
		}
	}()
	tree, scratch, deps := filepath.Join(box.dir, "tree"), filepath.Join(box.dir, "scratch"), filepath.Join(e.dir, depsFolder)
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return nil, err
	}
	// Before the checkout, so that none of the base's links can lead the copy out of the tree.
	if err := copyFolder(filepath.Join(e.dir, leftoverFolder), tree); err != nil {
		return nil, err
	}
	if err := copyFolder(filepath.Join(deps, goCacheFolder), filepath.Join(scratch, goCacheFolder)); err != nil {
		return nil, err
	}
	if box.Scratch, err = os.OpenRoot(scratch); err != nil {
		return nil, err
	}
	if box.Tree, err = e.repo.Checkout(ctx, tree); err != nil {
		return nil, err
	}
	if err := box.Tree.Set(ctx, patch); err != nil {
		return nil, err
	}
	history, err := historyMounts(ctx, e.repo)
	if err != nil {
		return nil, err
	}
	box.session, err = e.driver.Start(ctx, sandbox.Spec{
		Image: e.plan.Image, Tree: tree, Env: variables(e.plan, ScratchPath),
		Mounts: append(history, sandbox.Mount{Source: deps, Target: depsPath}, sandbox.Mount{Source: scratch, Target: ScratchPath, Writable: true}),
	})
	return box, err
}

// historyMounts show git, inside a sandbox, the base's history.
func historyMounts(ctx context.Context, repo *workspace.Repo) (mounts []sandbox.Mount, err error) {
	history, err := repo.History(ctx)
	for target, source := range history.Mounts {
		mounts = append(mounts, sandbox.Mount{Source: source, Target: target})
	}
	return mounts, err
}

// copyFolder copies links as links, and does nothing unless from is a real folder.
func copyFolder(from, to string) error {
	info, err := os.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !info.IsDir()) {
		return nil
	}
	return copy.Copy(from, to)
}

// Run runs a command with the installed dependencies at hand.
func (b *Box) Run(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	command.Script = prelude + command.Script
	return b.session.Run(ctx, command)
}

// Close ends the sandbox and removes its folders. What it cannot remove goes with the run's folder.
func (b *Box) Close() {
	if b.session != nil {
		_ = b.session.Close()
	}
	if b.Tree != nil {
		_ = b.Tree.Close()
	}
	if b.Scratch != nil {
		_ = b.Scratch.Close()
	}
	_ = sandbox.RemoveAll(b.dir)
}
