package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed" // for shell.sh
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

//go:embed shell.sh
var shellFunctions string

const (
	startLimit     = time.Minute
	interruptEvery = 50 * time.Millisecond
	readBuffer     = 128 << 10
)

// process is a /bin/sh that runs as process 1 of a new sandbox and reads its input.
type process struct {
	// id is the container's, under Docker.
	id     string
	input  io.Writer
	output io.Reader
	// end returns when the sandbox is gone. It unblocks input and output.
	end func() error
}

// shell speaks the protocol of shell.sh. Commands can reach that shell's pipes, so what it says
// is worth no more than they are.
type shell struct {
	process
	reader      *bufio.Reader
	memoryKills int
}

// reply is what the shell said about one command.
type reply struct {
	began           bool
	status          int
	killedForMemory bool
	err             error
}

// greet readies a new process for commands, or ends it and reports what it printed.
func greet(ctx context.Context, p process, prelude string) (*shell, error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	s := &shell{process: p, reader: bufio.NewReaderSize(p.output, readBuffer)}
	marker := newMarker()
	// Once ready, the shell has nothing to report but the processes that it kills.
	go s.send(shellFunctions + prelude + "exec 2>/dev/null; printf %s " + quote(marker) + "\n")
	var printed Output
	ready := make(chan error, 1)
	go func() { ready <- copyUntil(&printed, s.reader, marker) }()
	select {
	case err := <-ready:
		if err != nil {
			return nil, errors.Join(fmt.Errorf("its shell ended at once: %s", strings.TrimSpace(printed.String())), s.end())
		}
		return s, nil
	case <-ctx.Done():
		return nil, errors.Join(fmt.Errorf("its shell did not answer: %w", ctx.Err()), s.end())
	}
}

// run copies program's output to out, and kills it once interrupt is closed. It returns when the
// shell answers or is ended.
func (s *shell) run(program string, out io.Writer, interrupt <-chan struct{}) reply {
	marker := newMarker()
	answered, quiet := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(quiet)
		s.send("fixpoint_run " + quote(marker) + " " + quote(program) + "\n")
		select {
		case <-interrupt:
			s.interruptUntil(answered)
		case <-answered:
		}
	}()
	answer := s.receive(marker, out)
	close(answered)
	if answer.err == nil {
		<-quiet // An interruption sent any later would hit the next command.
	}
	return answer
}

// interruptUntil repeats itself because the first line may come before the command has begun.
// Lines that come after its end are empty statements.
func (s *shell) interruptUntil(answered <-chan struct{}) {
	for {
		s.send("\n")
		select {
		case <-time.After(interruptEvery):
		case <-answered:
			return
		}
	}
}

// send leaves a dead shell for the reader to notice.
func (s *shell) send(text string) { _, _ = io.WriteString(s.input, text) }

func (s *shell) receive(marker string, out io.Writer) reply {
	if err := copyUntil(io.Discard, s.reader, marker); err != nil {
		return reply{err: err}
	}
	if err := copyUntil(out, s.reader, marker); err != nil {
		return reply{began: true, err: err}
	}
	line, err := s.reader.ReadSlice('\n')
	if err != nil {
		return reply{began: true, err: err}
	}
	var status, memoryKills int
	if _, err := fmt.Sscan(string(line), &status, &memoryKills); err != nil {
		return reply{began: true, err: err}
	}
	killed := memoryKills > s.memoryKills
	s.memoryKills = memoryKills
	return reply{began: true, status: status, killedForMemory: killed}
}

// newMarker starts with a byte that is rare in output, so that next to nothing is held back.
func newMarker() string { return "\x1e" + rand.Text() }

// copyUntil copies what comes before marker, as it comes, and consumes the marker.
func copyUntil(out io.Writer, in *bufio.Reader, marker string) error {
	wanted := []byte(marker)
	for held := 0; ; {
		if _, err := in.Peek(held + 1); err != nil {
			return err
		}
		buffered, _ := in.Peek(in.Buffered())
		before, _, found := bytes.Cut(buffered, wanted)
		consumed := len(before) + len(wanted)
		if !found {
			held = overlap(buffered, wanted)
			consumed = len(buffered) - held
			before = buffered[:consumed]
		}
		if _, err := out.Write(before); err != nil {
			return err
		}
		if _, err := in.Discard(consumed); err != nil || found {
			return err
		}
	}
}

// overlap is the length of the longest end of text that could be the start of marker.
func overlap(text, marker []byte) int {
	n := len(marker) - 1
	for !bytes.HasSuffix(text, marker[:n]) {
		n--
	}
	return n
}

// quote takes any bytes but NUL, unlike syntax.Quote, which for a POSIX shell refuses newlines.
func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
