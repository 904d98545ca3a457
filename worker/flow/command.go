package flow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/report"
	"github.com/fixpoint-agent/fixpoint/worker/sandbox"
)

const (
	// grace is for a runner to close its browser after SIGTERM, and for leftovers that hold the output open.
	grace          = time.Second
	maxOutputBytes = 8 << 10

	exitNotExecutable = 126
	exitNotFound      = 127
)

// execute runs the user's command once, with FILE holding doc. A flow that fails is a result, not an error.
func (r *run) execute(ctx context.Context, doc *document) (Result, error) {
	timed, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	var output sandbox.Output
	cmd := exec.CommandContext(timed, "/bin/sh", "-c", r.Command)
	cmd.Env, cmd.Stdout, cmd.Stderr = r.environment(), &output, &output
	// A session of its own gives it a process group to end, and no terminal to ask questions on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace

	start := time.Now()
	if err := cmd.Start(); err != nil {
		return Result{}, fmt.Errorf("--run: %w", err)
	}
	timedOut := cmd.Wait() != nil && timed.Err() != nil
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // Most often nothing is left to end.
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}

	printed := r.Redactor.String(text.Decode([]byte(ansi.Strip(output.String()))))
	result := Result{ExitCode: cmd.ProcessState.ExitCode(), Output: text.Clip(printed, maxOutputBytes), Seconds: report.Seconds(time.Since(start))}
	switch {
	case timedOut:
		result.Failure = &Failure{Category: Timeout, Message: fmt.Sprintf("the command was stopped after %s (FIXPOINT_TEST_TIMEOUT)", r.Timeout)}
	case result.ExitCode == exitNotExecutable || result.ExitCode == exitNotFound:
		return result, errors.New("--run could not be started: " + doc.diagnose(printed).Message)
	case result.ExitCode != 0:
		if result.Failure = doc.diagnose(printed); result.Failure.Message == "" {
			result.Failure.Message = cmd.ProcessState.String() + ", with no message"
		}
	}
	return result, nil
}

// environment leaves out Fixpoint's secrets, apart from those that the command or the flow reads by name.
func (r *run) environment() []string {
	needed := variables([]any{r.Command, r.original.fields})
	return slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(r.Secrets, name) && !slices.Contains(needed, name)
	})
}

// secretsOf returns the values of the secrets that a flow reads, which a page or a runner may print.
func secretsOf(doc *document) (values []string) {
	for _, name := range variables(doc.fields) {
		if secretName.MatchString(name) {
			values = append(values, os.Getenv(name))
		}
	}
	return values
}
