package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// nobody runs the sessions of a root worker. It is the one such user that nearly every image names.
const nobody = 65534

func workerIsRoot() bool { return os.Geteuid() == 0 }

// SessionIDs are the worker's own unless it is root, so that it can edit and delete what a
// session makes.
func SessionIDs() (uid, gid int) {
	if workerIsRoot() {
		return nobody, nobody
	}
	return os.Geteuid(), os.Getegid()
}

// Grant lets sessions write to all that dir holds, following no link. Start does this for the tree
// and writable mounts; call it again after making files there that a running session must change.
// It has work to do only when the worker is root.
func Grant(dir string) error {
	if !workerIsRoot() {
		return nil
	}
	err := walk(dir, func(parent *os.Root, name string, info fs.FileInfo) error {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid == nobody && stat.Gid == nobody {
			return nil
		}
		return parent.Lchown(name, nobody, nobody)
	})
	if err != nil {
		return fmt.Errorf("give %s to the sandbox's user: %w", dir, err)
	}
	return nil
}

// RemoveAll removes a folder that a session wrote to, whatever modes it left, following no link.
// A folder that is already gone is no error.
func RemoveAll(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	err := walk(dir, func(parent *os.Root, name string, info fs.FileInfo) error {
		if !info.IsDir() {
			return nil
		}
		return parent.Chmod(name, 0o700)
	})
	if err != nil {
		return fmt.Errorf("unlock %s to remove it: %w", dir, err)
	}
	return os.RemoveAll(dir)
}

type visitor func(parent *os.Root, name string, info fs.FileInfo) error

// walk visits dir and all below it, each folder before it is opened. Every step goes through its
// parent's os.Root, so a running session that swaps a folder for a link cannot lead it outside.
func walk(dir string, visit visitor) error {
	dir = filepath.Clean(dir)
	parent, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer func() { _ = parent.Close() }()
	return walkEntry(parent, filepath.Base(dir), visit)
}

func walkEntry(parent *os.Root, name string, visit visitor) error {
	info, err := parent.Lstat(name)
	if err != nil {
		return err
	}
	if err := visit(parent, name, info); err != nil || !info.IsDir() {
		return err
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	defer func() { _ = folder.Close() }()
	children, err := childNames(folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		// Another session may be deleting files in a shared mount.
		if err := walkEntry(folder, child, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func childNames(folder *os.Root) ([]string, error) {
	file, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return file.Readdirnames(0)
}
