package sandbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
)

const (
	readyLimit = 2 * time.Minute
	readyEvery = 100 * time.Millisecond
)

func (d *dockerDriver) learnReadiness(ctx context.Context, s *server, imageID string) error {
	image, err := d.engine.ImageInspect(ctx, imageID)
	if err != nil {
		return fmt.Errorf("look at the image %s: %w", s.Image, err)
	}
	var health []string
	if image.Config != nil {
		for exposed := range image.Config.ExposedPorts {
			if port, err := strconv.Atoi(strings.TrimSuffix(exposed, "/tcp")); err == nil {
				s.ports = append(s.ports, port)
			}
		}
		if image.Config.Healthcheck != nil {
			health = image.Config.Healthcheck.Test
		}
	}
	switch {
	case s.Ready != "":
		s.check = []string{"/bin/sh", "-c", s.Ready}
	case len(health) > 1 && health[0] == "CMD-SHELL":
		s.check = []string{"/bin/sh", "-c", health[1]}
	case len(health) > 1:
		s.check = health[1:]
	}
	return nil
}

func (d *dockerDriver) awaitServer(ctx context.Context, services *Services, s *server) error {
	limited, cancel := context.WithTimeout(ctx, readyLimit)
	defer cancel()
	var reason error
	for {
		err := d.ready(limited, services, s)
		if err == nil {
			return nil
		}
		if reason == nil || limited.Err() == nil {
			reason = err
		}
		select {
		case <-time.After(readyEvery):
		case <-s.ended:
			return s.misconfigured("stopped before it was ready", s.lastWords())
		case <-limited.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return s.misconfigured("was not ready within "+readyLimit.String(), reason.Error())
		}
	}
}

func (s *server) misconfigured(what, detail string) error {
	return Misconfiguredf("the service %s %s: check its image, env, command and ready under `services:` in .fixpoint.yml.\n%s", s.Name, what, detail)
}

var listener = regexp.MustCompile(`(?m)^\s*\d+: [0-9A-F]+:([0-9A-F]{4}) \S+ 0A `)

// ready wants a port as well as the check: while the official Postgres image makes its database, a
// passing server answers pg_isready on a socket file.
func (d *dockerDriver) ready(ctx context.Context, services *Services, s *server) error {
	if len(s.ports) > 0 || s.check == nil {
		table, err := d.exec(ctx, services.holder.id, "/bin/sh", "-c", "cat /proc/net/tcp /proc/net/tcp6; true")
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(listener.FindAllStringSubmatch(table, -1), func(match []string) bool {
			port, _ := strconv.ParseInt(match[1], 16, 32)
			exposes := func(s *server) bool { return slices.Contains(s.ports, int(port)) }
			// A port that no image exposes may be one that a command or a variable chose.
			return exposes(s) || !slices.ContainsFunc(services.servers, exposes)
		}) {
			return errors.New("it listens on no TCP port")
		}
	}
	if s.check == nil {
		return nil
	}
	_, err := d.exec(ctx, s.id, s.check...)
	return err
}

// exec runs a program in a container. Its failure is an error.
func (d *dockerDriver) exec(ctx context.Context, id string, command ...string) (string, error) {
	created, err := d.engine.ContainerExecCreate(ctx, id, container.ExecOptions{Cmd: command, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return "", err
	}
	attached, err := d.engine.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{})
	if err != nil {
		return "", err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	var out Output
	if _, err := stdcopy.StdCopy(&out, &out, attached.Reader); err != nil {
		return "", err
	}
	ended, err := d.engine.ContainerExecInspect(ctx, created.ID)
	if err == nil && (ended.Running || ended.ExitCode != 0) {
		err = fmt.Errorf("its check ended with exit code %d: %.1000s", ended.ExitCode, out.String())
	}
	return out.String(), err
}
