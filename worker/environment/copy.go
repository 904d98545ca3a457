package environment

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

// Copying node_modules for every box takes seconds, and overlays need privileges that few workers
// have. So a closed box hands on the files that it left untouched, and the next copies only the rest.

const (
	maxSpares = 3
	// clockTick is the most by which the kernel's file times lag.
	clockTick  = 10 * time.Millisecond
	tmpfsMagic = 0x01021994
)

// stamp is a copied file as it was before any sandbox saw it. Whatever is done to a file moves its
// change time, which no sandbox can set back.
type stamp struct {
	inode   uint64
	changed unix.Timespec
	// children is nil unless it is a folder.
	children map[string]*stamp
	// intact is the verdict of check.
	intact bool
}

// copyStart makes dir a copy of the environment's start folder.
func (e *Environment) copyStart(ctx context.Context, dir string) (*stamp, error) {
	for i := range maxSpares {
		if os.Rename(e.spare(i), dir) == nil {
			break
		}
	}
	copied, err := fill(ctx, filepath.Join(e.dir, startFolder), dir, fs.ModeDir)
	time.Sleep(clockTick) // A change within the same tick would not show.
	return copied, err
}

func (e *Environment) spare(i int) string { return filepath.Join(e.dir, sparesFolder, strconv.Itoa(i)) }

// fill copies whatever to lacks, links as links, and stamps it all.
func fill(ctx context.Context, from, to string, kind fs.FileMode) (*stamp, error) {
	var now unix.Stat_t
	err := unix.Lstat(to, &now)
	if errors.Is(err, fs.ErrNotExist) {
		if err = copyOne(from, to, kind); err == nil {
			err = unix.Lstat(to, &now)
		}
	}
	s := &stamp{inode: now.Ino, changed: now.Ctim}
	if err != nil || !kind.IsDir() {
		return s, err
	}
	if uid, gid := sandbox.SessionIDs(); int(now.Uid) != uid {
		err = os.Lchown(to, uid, gid)
	}
	entries, readErr := os.ReadDir(from)
	if err := errors.Join(err, readErr, ctx.Err()); err != nil {
		return nil, err
	}
	s.children = make(map[string]*stamp, len(entries))
	for _, entry := range entries {
		if name := entry.Name(); entry.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0 {
			if s.children[name], err = fill(ctx, from+"/"+name, to+"/"+name, entry.Type()); err != nil {
				return nil, err
			}
		}
	}
	err = unix.Lstat(to, &now)
	s.changed = now.Ctim
	return s, err
}

func copyOne(from, to string, kind fs.FileMode) (err error) {
	switch kind {
	case fs.ModeDir:
		err = os.Mkdir(to, 0o755)
	case fs.ModeSymlink:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	default:
		err = copyFile(from, to)
	}
	if err != nil {
		return err
	}
	// Now, since a session that took it over later would move its change time.
	uid, gid := sandbox.SessionIDs()
	return os.Lchown(to, uid, gid)
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	// This shares the blocks on a file system that can.
	_, err = io.Copy(target, source)
	// Python's bytecode holds its source's time. Go, though, touches and trims what looks old.
	if err = errors.Join(err, target.Close()); err != nil || filepath.Base(filepath.Dir(filepath.Dir(to))) == goCacheFolder {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// keepSpare hands on what is untouched in a box's folder. Every process of the box must have ended.
func (e *Environment) keepSpare(dir string, copied *stamp) {
	// On tmpfs, a write through mmap moves no time.
	var system unix.Statfs_t
	if unix.Statfs(dir, &system) != nil || system.Type == tmpfsMagic {
		return
	}
	spare := dir + "-spare"
	defer func() { _ = sandbox.RemoveAll(spare) }()
	copied.check(dir)
	copied.intact = false
	copied.salvage(dir, spare)
	for i := range maxSpares {
		if os.Rename(spare, e.spare(i)) == nil {
			return
		}
	}
}

// check finds what is intact, and forgets what lay in a folder that is no longer the same one.
func (s *stamp) check(name string) bool {
	var now unix.Stat_t
	if unix.Lstat(name, &now) != nil || now.Ino != s.inode || (now.Mode&unix.S_IFMT == unix.S_IFDIR) != (s.children != nil) {
		s.children = nil
		return false
	}
	// Times in whole seconds are too coarse to go by.
	s.intact = now.Ctim == s.changed && s.changed.Nsec != 0
	for child, below := range s.children {
		s.intact = below.check(name+"/"+child) && s.intact
	}
	return s.intact
}

// salvage moves what is intact, into new folders where the old ones changed. What it fails to move is copied again.
func (s *stamp) salvage(from, to string) {
	if s.intact {
		_ = os.Rename(from, to)
	} else if len(s.children) > 0 && os.Mkdir(to, 0o755) == nil {
		for child, below := range s.children {
			below.salvage(from+"/"+child, to+"/"+child)
		}
	}
}
