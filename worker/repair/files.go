package repair

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/fixpoint-agent/fixpoint/pkg/redact"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// Files is patch.diff, report.md and repair.json. Only Diff is exact, and so may hold a secret
// that the repository has committed.
type Files struct {
	Diff, Markdown string
	JSON           []byte
}

// Files renders a checkpoint whose report has an outcome.
func (c *Checkpoint) Files(ctx context.Context, repo *workspace.Repo, redactor redact.Redactor) (Files, error) {
	diff, diffErr := repo.Diff(ctx, c.Patch)
	data, jsonErr := c.Report.JSON()
	return Files{Diff: diff, Markdown: redactor.String(c.Report.Markdown(diff)), JSON: data}, errors.Join(diffErr, jsonErr)
}

const runLock = "lock"

// NewRunDir makes a private folder for one run. It is locked for as long as this process uses it,
// so a folder that is not locked is a dead process's, and is removed here.
func NewRunDir(dataDir string) (dir string, remove func(), err error) {
	runs := filepath.Join(dataDir, "runs")
	if err := os.MkdirAll(runs, 0o700); err != nil {
		return "", nil, err
	}
	reap(runs)
	if dir, err = os.MkdirTemp(runs, ""); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, runLock))
	return dir, func() {
		_ = sandbox.RemoveAll(dir)
		_ = lock.Close()
	}, lock.Lock()
}

func reap(runs string) {
	entries, _ := os.ReadDir(runs)
	for _, entry := range entries {
		// A young folder may be about to be locked.
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		dir := filepath.Join(runs, entry.Name())
		lock := flock.New(filepath.Join(dir, runLock))
		if locked, _ := lock.TryLock(); locked {
			_ = sandbox.RemoveAll(dir)
		}
		_ = lock.Close()
	}
}
