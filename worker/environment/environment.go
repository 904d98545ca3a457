// Package environment installs a repository's dependencies once and starts sandboxes from the result.
package environment

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/fixpoint-agent/fixpoint/pkg/redact"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// An installed environment is a folder of these.
const (
	depsFolder     = "deps"     // what package managers installed outside the tree
	leftoverFolder = "leftover" // what they installed inside it, such as node_modules
	resultsFolder  = "results"  // test results that hold for this environment
)

// An environment that no run has used for this long is removed.
const keepUnused = 14 * 24 * time.Hour

// Settings are what the operator sets for every environment.
type Settings struct {
	// SetupTimeout bounds each set-up and build command. Zero means no limit.
	SetupTimeout time.Duration
	// CacheBytes caps the environments on disk. Zero means no cap.
	CacheBytes int64
	// Proxy and Credentials are variables that only set-up gets.
	Proxy, Credentials map[string]string
}

// Cache holds installed environments.
type Cache struct {
	Settings
	Dir      string
	Driver   sandbox.Driver
	Redactor redact.Redactor
}

// Misconfigured is a fault in the repository's or the operator's settings, which a retry would meet again.
type Misconfigured struct{ Reason string }

func (m *Misconfigured) Error() string { return m.Reason }

// Environment is an image plus the dependencies that the base's set-up installed.
type Environment struct {
	// Installed says that set-up ran just now, and was not found in the cache.
	Installed bool

	dir    string
	driver sandbox.Driver
	repo   *workspace.Repo
	plan   project.Plan
	use    *flock.Flock
}

// Get returns the environment for a repository's base, and installs it if no run has done so yet.
// The caller closes it.
func (c Cache) Get(ctx context.Context, repo *workspace.Repo, plan project.Plan) (*Environment, error) {
	toolchain, err := c.Driver.Toolchain(ctx, plan.Image)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return nil, err
	}
	env := &Environment{dir: filepath.Join(c.Dir, key(toolchain, repo, plan)), driver: c.Driver, repo: repo, plan: plan}
	lock := flock.New(env.dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()

	env.use = flock.New(env.dir + ".use")
	if _, err := env.use.TryRLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, err
	}
	if err = os.Chtimes(env.dir, time.Time{}, time.Now()); errors.Is(err, fs.ErrNotExist) {
		c.evict()
		env.Installed = len(plan.Setups) > 0
		err = c.install(ctx, env)
	}
	if err != nil {
		env.Close()
		return nil, err
	}
	return env, nil
}

// Close lets the environment be evicted. Its boxes must be closed first.
func (e *Environment) Close() { _ = e.use.Close() }

// ResultsDir is a folder for facts that hold as long as the environment does.
func (e *Environment) ResultsDir() string { return filepath.Join(e.dir, resultsFolder) }

func key(toolchain string, repo *workspace.Repo, plan project.Plan) string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %q %q %q\n", repo.Origin, toolchain, plan.Setups, plan.Env)
	if plan.CustomSetup {
		_, _ = fmt.Fprintln(hash, repo.TreeID)
	}
	for _, name := range repo.Paths() {
		if len(plan.Setups) > 0 && project.IsManifest(name) {
			_, _ = fmt.Fprintln(hash, name, repo.BlobID(name))
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// install builds beside the final folder and renames it, so nothing half-built is ever found.
func (c Cache) install(ctx context.Context, env *Environment) error {
	partial := env.dir + ".partial"
	if err := sandbox.RemoveAll(partial); err != nil {
		return err
	}
	defer func() { _ = sandbox.RemoveAll(partial) }()
	for _, folder := range []string{depsFolder, leftoverFolder, resultsFolder} {
		if err := os.MkdirAll(filepath.Join(partial, folder), 0o755); err != nil {
			return err
		}
	}
	if env.Installed {
		tree, err := env.repo.Checkout(ctx, filepath.Join(partial, "tree"))
		if err != nil {
			return err
		}
		defer func() { _ = tree.Close() }()
		if err := c.runSetup(ctx, env, tree.Dir, filepath.Join(partial, depsFolder)); err != nil {
			return err
		}
		if err := keepLeftovers(ctx, tree, partial); err != nil {
			return err
		}
	}
	return os.Rename(partial, env.dir)
}

func (c Cache) runSetup(ctx context.Context, env *Environment, tree, deps string) error {
	plan := env.plan
	history, err := historyMounts(ctx, env.repo)
	if err != nil {
		return err
	}
	session, err := c.Driver.Start(ctx, sandbox.Spec{
		Image: plan.Image, Tree: tree, Setup: true, Env: variables(plan, depsPath),
		Mounts: append(history, sandbox.Mount{Source: deps, Target: depsPath, Writable: true}),
	})
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()
	for _, step := range plan.Setups {
		result, err := session.Run(ctx, sandbox.Command{Script: prelude + step.Command, Dir: step.Dir, Timeout: c.SetupTimeout})
		switch {
		case err != nil:
			return err
		case result.TimedOut:
			return fmt.Errorf("set-up did not finish within %s: raise FIXPOINT_SETUP_TIMEOUT. It ran: %s", c.SetupTimeout, step)
		case result.ExitCode != 0:
			return fmt.Errorf("set-up failed with exit code %d: correct it with `setup:` or `image:` in %s. It ran: %s\n%s",
				result.ExitCode, project.ConfigFile, step, text.Clip(c.Redactor.String(result.Output), 3000))
		}
	}
	return nil
}

func keepLeftovers(ctx context.Context, tree *workspace.Tree, partial string) error {
	names, err := tree.Untracked(ctx)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(partial)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, name := range names {
		if path.Clean(name) == ".git" {
			continue
		}
		target := path.Join(leftoverFolder, name)
		if err := errors.Join(root.MkdirAll(path.Dir(target), 0o755), root.Rename(path.Join("tree", name), target)); err != nil {
			return err
		}
	}
	return sandbox.RemoveAll(tree.Dir)
}

func (c Cache) evict() {
	entries, _ := os.ReadDir(c.Dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.IsDir() && time.Since(info.ModTime()) > keepUnused {
			// Renamed first, so that a removal that is cut short leaves nothing that looks whole.
			doomed := filepath.Join(c.Dir, entry.Name()+".old")
			use := flock.New(filepath.Join(c.Dir, entry.Name()+".use"))
			if idle, _ := use.TryLock(); idle && os.Rename(filepath.Join(c.Dir, entry.Name()), doomed) == nil {
				_ = sandbox.RemoveAll(doomed)
			}
			_ = use.Close()
		}
	}
}
