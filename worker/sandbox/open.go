package sandbox

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
)

// The kinds of sandbox, as Options.Kind and Driver.Name spell them.
const (
	Docker     = "docker"
	Bubblewrap = "bubblewrap"
)

const (
	defaultMemoryBytes = 4 << 30
	defaultProcesses   = 1024
)

// Options chooses and limits a Driver. The zero value works.
type Options struct {
	// Kind is Docker, Bubblewrap, or empty for the first of them that works (FIXPOINT_SANDBOX).
	Kind string
	// DockerHost defaults to DOCKER_HOST, then the current Docker context, then the default socket.
	DockerHost string
	// MemoryBytes limits a session under Docker, and each process under bubblewrap. Zero means 4 GiB.
	MemoryBytes int64
	// Processes limits a session's processes and threads together. Zero means 1024.
	Processes int
	// SetupNetwork is the Docker network of Setup sessions, or "host". Empty means the engine's
	// default bridge (FIXPOINT_SETUP_NETWORK).
	SetupNetwork string
	// SetupCABundle is a host file of the certificates that Setup sessions trust
	// (FIXPOINT_SETUP_CA_BUNDLE).
	SetupCABundle string
	// DataDir stays hidden from bubblewrap sessions even if it lies in a toolchain's folder, as the
	// home and working folders do. Drivers that share it remove each other's containers after a
	// death (FIXPOINT_DATA_DIR).
	DataDir string
}

// settings are Options after checking, with the defaults filled in.
type settings struct {
	Options
	caBundle string
}

// Open returns the driver that options ask for, or else Docker when an engine answers, or else
// bubblewrap. Its error is one line that says how to get a sandbox.
func Open(ctx context.Context, options Options) (Driver, error) {
	settings, err := check(options)
	if err != nil {
		return nil, err
	}
	switch options.Kind {
	case Docker:
		driver, err := openDocker(ctx, settings)
		if err != nil {
			return nil, refusal(ctx, "FIXPOINT_SANDBOX is docker, but %v: start Docker, or set DOCKER_HOST", err)
		}
		return driver, nil
	case Bubblewrap:
		driver, err := openBubblewrap(ctx, settings)
		if err != nil {
			return nil, refusal(ctx, "FIXPOINT_SANDBOX is bubblewrap, but %v: %s, or use Docker", err, getBubblewrap)
		}
		return driver, nil
	case "":
		return openAny(ctx, settings)
	default:
		return nil, fmt.Errorf("FIXPOINT_SANDBOX is %q: set it to docker or bubblewrap, or leave it empty", options.Kind)
	}
}

const getBubblewrap = "install the bubblewrap package on a Linux host that allows user namespaces"

func openAny(ctx context.Context, settings settings) (Driver, error) {
	driver, dockerErr := openDocker(ctx, settings)
	if dockerErr == nil {
		return driver, nil
	}
	driver, bubblewrapErr := openBubblewrap(ctx, settings)
	if bubblewrapErr == nil {
		return driver, nil
	}
	return nil, refusal(ctx, "there is no sandbox to run repository code in (%v; %v): start Docker, or %s",
		dockerErr, bubblewrapErr, getBubblewrap)
}

// refusal keeps to one line whatever other programs printed, and does not blame them for ctx.
func refusal(ctx context.Context, format string, args ...any) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.New(strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "))
}

func check(options Options) (settings, error) {
	if options.MemoryBytes < 0 || options.Processes < 0 {
		return settings{}, errors.New("a sandbox's memory and process limits cannot be negative")
	}
	options.MemoryBytes = cmp.Or(options.MemoryBytes, defaultMemoryBytes)
	options.Processes = cmp.Or(options.Processes, defaultProcesses)
	if options.SetupCABundle == "" {
		return settings{Options: options}, nil
	}
	bundle, err := os.ReadFile(options.SetupCABundle)
	if err != nil {
		return settings{}, fmt.Errorf("FIXPOINT_SETUP_CA_BUNDLE must name a file of PEM certificates: %w", err)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(bundle) {
		return settings{}, fmt.Errorf("FIXPOINT_SETUP_CA_BUNDLE must name a file of PEM certificates: %s holds none", options.SetupCABundle)
	}
	return settings{Options: options, caBundle: string(bundle)}, nil
}

// The temporary folders live in memory. Together they stay under the limit, so that filling them
// gives "no space left" and leaves room for the shell.
func (s settings) tmpBytes() int64  { return s.MemoryBytes / 2 }
func (s settings) homeBytes() int64 { return s.MemoryBytes / 4 }
func (s settings) shmBytes() int64  { return s.MemoryBytes / 16 }
