package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// MaxFileBytes is the size of the largest file that can be read from a work tree.
const MaxFileBytes = 16 << 20

// nonblocking opens files without waiting, because a sandbox can leave a pipe under any name.
type nonblocking struct{ root *os.Root }

func (n nonblocking) Open(name string) (fs.File, error) {
	return n.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// ReadRegular reads a file that a sandbox may have replaced with a pipe, a link or something huge.
func ReadRegular(root *os.Root, name string, limit int64) ([]byte, fs.FileInfo, error) {
	file, err := nonblocking{root}.Open(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, nil, pathErr.Err
	} else if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, errors.New("it is not a regular file")
	case info.Size() > limit:
		return nil, nil, fmt.Errorf("it is larger than %d MB", limit>>20)
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return data, info, err
}
