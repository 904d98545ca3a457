package workspace

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ConflictError lists the files in which a patch and newer commits change the same lines.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string {
	return "the patch conflicts in " + strings.Join(e.Paths, ", ")
}

// Rebase returns a patch that was made on another base as a patch on this one, or a *ConflictError.
func (r *Repo) Rebase(ctx context.Context, patch Patch) (Patch, error) {
	var rebased Patch
	var conflict ConflictError
	for _, ours := range patch {
		theirs, err := r.change(ctx, nil, ours.Path)
		if err != nil {
			return nil, err
		}
		merged, clean := ours.After, ours.same(theirs) || (theirs.Before == ours.Before && theirs.BaseMode == ours.BaseMode)
		if !clean && ours.Mode == ours.BaseMode && ours.Mode == theirs.Mode {
			if merged, clean, err = r.merge(ctx, ours, theirs.Before); err != nil {
				return nil, err
			}
		}
		if !clean {
			conflict.Paths = append(conflict.Paths, ours.Path)
		}
		rebased = rebased.With(theirs.becomes(merged, ours.Mode))
	}
	if len(conflict.Paths) > 0 {
		return nil, &conflict
	}
	return rebased, nil
}

func (r *Repo) merge(ctx context.Context, ours Change, theirs string) (merged string, clean bool, err error) {
	g := r.git
	g.workDir = r.NewDir("merge")
	err = os.Mkdir(g.workDir, 0o700)
	for name, content := range map[string]string{"ours": ours.After, "base": ours.Before, "theirs": theirs} {
		err = errors.Join(err, os.WriteFile(filepath.Join(g.workDir, name), []byte(content), 0o600))
	}
	if err != nil {
		return "", false, err
	}
	merged, err = g.run(ctx, "merge-file", "--stdout", "ours", "base", "theirs")
	if _, conflicted := errors.AsType[*exec.ExitError](err); conflicted {
		return "", false, ctx.Err()
	}
	return merged, true, err
}
