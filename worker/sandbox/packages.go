package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
)

// Packages are system packages to add to an image.
type Packages struct {
	Image string
	Names []string
	// Env is for the package manager, and is not kept in the image.
	Env map[string]string
	// Timeout of zero means no limit.
	Timeout time.Duration
}

// InstallFailure is a package manager's run that did not succeed.
type InstallFailure struct{ Result }

func (f *InstallFailure) Error() string { return "the system packages did not install" }

// It cannot be taken for an option or for shell syntax.
var packageName = regexp.MustCompile(`^[A-Za-z0-9][\w.+:=~-]*$`)

func (p Packages) check() error {
	for _, name := range p.Names {
		if !packageName.MatchString(name) {
			return Misconfiguredf("%q under `packages:` in .fixpoint.yml is not a package's name", name)
		}
	}
	return nil
}

const installPackages = `set -e
if command -v apt-get >/dev/null; then
	export DEBIAN_FRONTEND=noninteractive
	apt="apt-get -qq ${SSL_CERT_FILE:+-o Acquire::https::CaInfo=$SSL_CERT_FILE}"
	$apt update
	$apt install -y --no-install-recommends "$@"
	apt-get clean
	rm -rf /var/lib/apt/lists/*
elif command -v apk >/dev/null; then
	apk add --no-cache "$@"
elif command -v dnf >/dev/null; then
	dnf install -y "$@"
	dnf clean all
else
	echo 'the image has none of apt-get, apk and dnf'
	exit 1
fi`

func (d *dockerDriver) WithPackages(ctx context.Context, packages Packages) (string, error) {
	if err := packages.check(); err != nil {
		return "", err
	}
	base, err := d.Toolchain(ctx, packages.Image)
	if err != nil {
		return "", err
	}
	names := strings.Join(slices.Sorted(slices.Values(packages.Names)), " ")
	derived := fmt.Sprintf("fixpoint-packages:%.16x", sha256.Sum256([]byte(base+" "+names)))
	if has, err := d.HasImage(ctx, derived); has || err != nil {
		return derived, err
	}
	session, id, err := d.startAsRoot(ctx, base, Spec{Setup: true, Env: packages.Env})
	if err != nil {
		return "", err
	}
	defer func() { _ = session.Close() }()
	result, err := session.Run(ctx, Command{Script: "set -- " + names + "\n" + installPackages, Timeout: packages.Timeout})
	if err != nil {
		return "", err
	}
	if result.ExitCode != 0 {
		return "", &InstallFailure{result}
	}
	// The variables and the certificates were in the shell and in /tmp, and a commit takes neither.
	_, err = d.engine.ContainerCommit(ctx, *id, container.CommitOptions{Reference: derived, Config: &container.Config{
		Labels: map[string]string{OwnerLabel: "", "fixpoint.packages": names},
	}})
	return derived, err
}

// startAsRoot starts a session that may change its image's files. id follows its current container.
func (d *dockerDriver) startAsRoot(ctx context.Context, imageID string, spec Spec) (_ Session, id *string, err error) {
	networkName, err := d.network(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	plan, err := shellPlan(spec, d.settings)
	if err != nil {
		return nil, nil, err
	}
	plan.prelude += "mkdir -p " + Workspace + "\n"
	id = new(string)
	session, err := startSession(ctx, plan, backend{launch: func(ctx context.Context) (process, error) {
		host := d.rootHostConfig(networkName)
		host.CapAdd = append(host.CapAdd, "KILL") // A time limit must end apt's helpers, which run as another user.
		started, err := d.launch(ctx, containerConfig(imageID, 0, 0, plan), host)
		*id = started.id
		return started, err
	}})
	return session, id, err
}

const hasPackage = `[ "$(dpkg-query -W -f '${db:Status-Status}' "$1")" = installed ] || rpm -q "$1" || apk info -e "$1" || pacman -Q "$1"`

func (d *bubblewrapDriver) WithPackages(ctx context.Context, packages Packages) (string, error) {
	if err := packages.check(); err != nil {
		return "", err
	}
	missing := slices.DeleteFunc(slices.Clone(packages.Names), func(name string) bool {
		name, _, _ = strings.Cut(name, "=")
		return exec.CommandContext(ctx, "/bin/sh", "-c", hasPackage, "sh", name).Run() == nil
	})
	if len(missing) == 0 || ctx.Err() != nil {
		return packages.Image, ctx.Err()
	}
	return "", Misconfiguredf("bubblewrap cannot add the `packages:` of .fixpoint.yml: install %s on the worker's host, or use Docker",
		strings.Join(missing, ", "))
}
