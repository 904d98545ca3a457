package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
)

// RLIMIT_DATA kills nothing: an allocation fails, and the program says so in its runtime's words.
var allocationFailure = regexp.MustCompile(`(?m)^(E +)?MemoryError\b|` + // Python, pytest
	`fatal error: (runtime: )?(out of memory|cannot allocate memory)|` + // Go
	`FATAL ERROR: .*(out of memory|Allocation failed)|Fatal (process|JavaScript) (OOM|out of memory)|Array buffer allocation failed|` + // Node
	`Fatal error: +Out of memory|` + // PHP
	`std::bad_alloc|: Cannot allocate memory|memory exhausted|memory allocation of \d+ bytes failed`) // C++, C, Rust

var errNotLinux = errors.New("bubblewrap runs only on Linux")

type bubblewrapDriver struct {
	settings  settings
	program   string
	help      string
	toolchain toolchain
	// ownUserNamespace is for a root worker's sessions, where the host allows it.
	ownUserNamespace bool
}

func openBubblewrap(ctx context.Context, settings settings) (Driver, error) {
	if runtime.GOOS != "linux" {
		return nil, errNotLinux
	}
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bwrap is not on PATH")
	}
	help, err := exec.CommandContext(ctx, program, "--help").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("bubblewrap does not start: %w: %s", err, help)
	}
	d := &bubblewrapDriver{
		settings: settings, program: program, help: string(help),
		toolchain: findToolchain(ctx, settings.DataDir), ownUserNamespace: workerIsRoot(),
	}
	err = d.probe(ctx)
	if err != nil && d.ownUserNamespace {
		d.ownUserNamespace = false
		err = d.probe(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("bubblewrap does not start: %w", err)
	}
	return d, nil
}

// probe starts a real sandbox: bwrap is often installed where the kernel will not let it work.
func (d *bubblewrapDriver) probe(ctx context.Context) error {
	process, err := d.launch(plan{}, false)
	if err != nil {
		return err
	}
	shell, err := greet(ctx, process, "")
	if err != nil {
		return err
	}
	return shell.end()
}

func (d *bubblewrapDriver) Name() string { return Bubblewrap }

func (d *bubblewrapDriver) Close() error { return nil }

func (d *bubblewrapDriver) HasImage(context.Context, string) (bool, error) { return true, nil }

func (d *bubblewrapDriver) Toolchain(context.Context, string) (string, error) {
	return d.toolchain.fingerprint(), nil
}

func (d *bubblewrapDriver) Start(ctx context.Context, spec Spec) (Session, error) {
	plan, err := prepare(spec, d.settings)
	if err != nil {
		return nil, err
	}
	// Shells disagree on the letter for processes. A limit is refused only if a lower one is set.
	plan.prelude += fmt.Sprintf("{ ulimit -d %d; ulimit -u %[2]d || ulimit -p %[2]d; } 2>/dev/null\n",
		d.settings.MemoryBytes>>10, d.settings.Processes)
	return startSession(ctx, plan, backend{
		launch:            func(context.Context) (process, error) { return d.launch(plan, spec.Setup) },
		allocationFailure: allocationFailure,
	})
}

// supports lets older versions of bubblewrap go without the newer options.
func (d *bubblewrapDriver) supports(option string) bool {
	return strings.Contains(d.help, option+" ")
}

func (d *bubblewrapDriver) launch(plan plan, network bool) (process, error) {
	var args arguments
	d.isolate(&args, network)
	d.mountTemporary(&args)
	d.toolchain.mount(&args)
	mountEtc(&args, network)
	for _, mount := range plan.mounts {
		args.bind(mount)
	}
	args.add("--remount-ro", "/", "--chdir", "/")
	return startBubblewrap(d.program, args, d.shellCommand())
}

func (d *bubblewrapDriver) isolate(args *arguments, network bool) {
	args.add("--unshare-pid", "--as-pid-1", "--unshare-ipc", "--unshare-cgroup-try", "--unshare-uts",
		"--hostname", "localhost", "--new-session", "--die-with-parent", "--cap-drop", "ALL")
	if !network {
		args.add("--unshare-net")
	}
	if workerIsRoot() {
		// For setpriv, which gives them up.
		args.add("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_SETPCAP")
		return
	}
	args.add("--unshare-user")
	if d.supports("--disable-userns") {
		args.add("--disable-userns")
	}
}

// shellCommand changes user inside the sandbox, because root's "bwrap --uid" is still root to the
// host, and only root can mount from the worker's private folders.
func (d *bubblewrapDriver) shellCommand() []string {
	var command []string
	if workerIsRoot() {
		command = append(command, systemProgram("setpriv"), fmt.Sprint("--reuid=", nobody), fmt.Sprint("--regid=", nobody),
			"--clear-groups", "--inh-caps=-all", "--bounding-set=-all")
	}
	if d.ownUserNamespace {
		// Otherwise the process limit would count all sessions together, since they share a user.
		command = append(command, systemProgram("unshare"), "--map-current-user")
	}
	return append(command, "/bin/sh", "-s")
}

// systemProgram avoids the session's PATH, whose folders a lesser user than root may own.
func systemProgram(name string) string {
	if exists("/usr/bin/" + name) {
		return "/usr/bin/" + name
	}
	return "/bin/" + name
}
