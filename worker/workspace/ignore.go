package workspace

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Ignored lists the patch's new files that the .gitignore files of the patched tree exclude.
func (r *Repo) Ignored(ctx context.Context, patch Patch) ([]string, error) {
	created := patch.Only(Change.Created).Paths()
	if len(created) == 0 {
		return nil, nil
	}
	// The rules are written out afresh, because a work tree's may be a sandbox's doing.
	rules := r.NewDir("ignore")
	defer func() { _ = os.RemoveAll(rules) }()
	for _, name := range created {
		for dir := name; dir != "."; {
			dir = path.Dir(dir)
			file, err := r.change(ctx, patch, path.Join(dir, ".gitignore"))
			if err = errors.Join(err, os.MkdirAll(filepath.Join(rules, dir), 0o700)); err != nil {
				return nil, err
			}
			if err := os.WriteFile(filepath.Join(rules, file.Path), []byte(file.After), 0o600); err != nil {
				return nil, err
			}
		}
	}
	// git exits with 1 when no path is ignored.
	out, _ := r.git.onTree(rules, r.NewDir("index")).feed(ctx, "./"+strings.Join(created, "\x00./"), "check-ignore", "--no-index", "-z", "--stdin")
	return slices.DeleteFunc(created, func(name string) bool { return !strings.Contains("\x00"+out, "\x00./"+name+"\x00") }), ctx.Err()
}
