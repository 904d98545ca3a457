package workspace

import (
	"context"
	"crypto/sha1"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// stamps holds what the base's files looked like before any sandbox ran, by path. Git could tell
// what has changed since, but it would read the tree's .gitattributes to do so.
type stamps map[string]fs.FileInfo

func (r *Repo) stamp(dir string) stamps {
	seen := make(stamps, len(r.paths))
	for _, name := range r.paths {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			seen[name] = info
		}
	}
	return seen
}

func (s stamps) untouched(dir, name string) bool {
	now, err := os.Lstat(filepath.Join(dir, name))
	then := s[name]
	return err == nil && then != nil && os.SameFile(then, now) &&
		then.ModTime().Equal(now.ModTime()) && then.Size() == now.Size() && then.Mode() == now.Mode()
}

// Revert undoes whatever commands did to the files of the base and the patch, and lists those files.
func (t *Tree) Revert(ctx context.Context) (changed []string, err error) {
	patched := map[string]bool{}
	for _, change := range t.patch {
		patched[change.Path] = true
		if content, mode, _ := t.read(change.Path); content != change.After || mode != change.Mode {
			changed = append(changed, change.Path)
		}
	}
	for _, name := range t.repo.paths {
		base := t.repo.entries[name]
		if !patched[name] && base.mode != modeSubmodule && !t.stamps.untouched(t.Dir, name) && t.onDisk(name) != base {
			changed = append(changed, name)
		}
	}
	for _, name := range changed {
		if err := t.reset(ctx, name); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// onDisk returns the entry that git would make of a file.
func (t *Tree) onDisk(name string) entry {
	mode := modeSymlink
	content, notLink := t.root.Readlink(name)
	if notLink != nil {
		content, mode, _ = t.read(name)
	}
	return entry{mode: mode, id: fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))}
}
