package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
)

// startBubblewrap runs command as process 1 of the sandbox that args describe.
func startBubblewrap(program string, args arguments, command []string) (process, error) {
	cmd, cloneFlags := exec.Command(program), uintptr(0)
	if workerIsRoot() {
		// Root's bwrap may not signal the shell once that has changed user, so --die-with-parent would
		// stop short of it. As process 1 of an outer namespace, bwrap takes everything with it.
		cmd, cloneFlags = exec.Command(systemProgram("unshare"), "--mount-proc", program), syscall.CLONE_NEWPID
	}
	// Not --clearenv, after which the worker's variables could still be read in /proc.
	cmd.Env = []string{}
	cmd.Dir = "/"
	// Ctrl-C is for the worker, which then ends its sessions in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Cloneflags: cloneFlags}

	var ends pipes
	defer func() { closeAll(ends.child) }()
	stdin, input := ends.toChild()
	output, stdout := ends.fromChild()
	info, infoInChild := ends.fromChild()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stdout
	options := []string{"--info-fd", inherit(cmd, infoInChild)}
	for _, file := range args.files {
		content, writer := ends.toChild()
		_, err := io.WriteString(writer, file.content) // Small enough for the pipe to hold.
		ends.err = errors.Join(ends.err, err, writer.Close())
		options = append(options, "--dir", "/etc", "--perms", "0644", "--file", inherit(cmd, content), file.path)
	}
	cmd.Args = slices.Concat(cmd.Args, options, args.list, []string{"--"}, command)
	// A command may open /dev/stdout only if its user owns the pipe.
	if err := errors.Join(ends.err, stdout.Chown(SessionIDs())); err != nil {
		closeAll(ends.parent)
		return process{}, err
	}
	exited, err := startOnOwnThread(cmd)
	if err != nil {
		closeAll(ends.parent)
		return process{}, err
	}
	closeAll(ends.child)
	first := cmd.Process
	if !workerIsRoot() {
		first = firstProcess(info, cmd.Process)
	}
	return process{input: input, output: output, end: func() error {
		defer closeAll(ends.parent)
		if err := first.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
		<-exited
		return nil
	}}, nil
}

// firstProcess is the sandbox's process 1. Killing that, and not bwrap, makes bwrap's exit the sign
// that every process inside is gone. If bwrap failed before making one, it stands in itself.
func firstProcess(info io.Reader, bwrap *os.Process) *os.Process {
	var started struct {
		PID int `json:"child-pid"`
	}
	if err := json.NewDecoder(info).Decode(&started); err != nil || started.PID <= 0 {
		return bwrap
	}
	first, err := os.FindProcess(started.PID)
	if err != nil {
		return bwrap
	}
	return first
}

// startOnOwnThread keeps the starting thread alive, since --die-with-parent watches that thread
// and not the whole worker.
func startOnOwnThread(cmd *exec.Cmd) (exited <-chan struct{}, err error) {
	started, done := make(chan error), make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // It ends by being killed; a failed start shows in its output.
		}
	}()
	return done, <-started
}

// inherit passes file to cmd and returns the number that it has there.
func inherit(cmd *exec.Cmd, file *os.File) string {
	cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	return fmt.Sprint(2 + len(cmd.ExtraFiles))
}

// pipes remembers who owns each end, and any failure to make one.
type pipes struct {
	parent, child []*os.File
	err           error
}

func (p *pipes) toChild() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	p.child, p.parent, p.err = append(p.child, reader), append(p.parent, writer), errors.Join(p.err, err)
	return reader, writer
}

func (p *pipes) fromChild() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	p.parent, p.child, p.err = append(p.parent, reader), append(p.child, writer), errors.Join(p.err, err)
	return reader, writer
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
