package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/network"
	"golang.org/x/sync/errgroup"
)

// Service is a server that sessions reach on localhost, or by its name.
type Service struct {
	Name, Image string
	Env         map[string]string
	// Command replaces the image's own.
	Command []string
	// Ready is a script that succeeds, in the service, once it takes requests. The default is the
	// image's health check, if it has one.
	Ready string
}

// Services are running servers on a loopback that only they and their sessions share.
type Services struct {
	// namespace is the holder's, as a network or process mode.
	namespace string
	// holder is an idle shell. It ends with the worker's connection, and as their process 1 it takes
	// the servers with it.
	holder  process
	servers []*server
}

type server struct {
	Service
	process
	// ports are the TCP ports that the image exposes.
	ports []int
	check []string
	// log may be read once ended is closed.
	log   Output
	ended chan struct{}
}

func (d *bubblewrapDriver) StartServices(context.Context, string, []Service) (*Services, error) {
	return nil, Misconfiguredf("the `services:` of .fixpoint.yml need Docker, and the sandbox is bubblewrap: start Docker and set FIXPOINT_SANDBOX=docker")
}

func (d *dockerDriver) StartServices(ctx context.Context, image string, services []Service) (*Services, error) {
	imageID, err := d.Toolchain(ctx, image)
	if err != nil {
		return nil, err
	}
	s, host := &Services{}, d.hostConfig(network.NetworkNone, plan{})
	for _, service := range services {
		s.servers = append(s.servers, &server{Service: service, ended: make(chan struct{})})
		host.ExtraHosts = append(host.ExtraHosts, service.Name+":127.0.0.1")
	}
	if s.holder, err = d.launch(ctx, containerConfig(imageID, d.uid, d.gid, plan{}), host); err != nil {
		return nil, fmt.Errorf("make the services' network: %w", err)
	}
	s.namespace = "container:" + s.holder.id
	for _, stage := range []func(context.Context, *Services, *server) error{d.startServer, d.awaitServer} {
		group, ctx := errgroup.WithContext(ctx)
		for _, server := range s.servers {
			group.Go(func() error { return stage(ctx, s, server) })
		}
		if err := group.Wait(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (d *dockerDriver) startServer(ctx context.Context, services *Services, s *server) error {
	imageID, err := d.Toolchain(ctx, s.Image)
	if err != nil {
		return fmt.Errorf("the service %s: %w", s.Name, err)
	}
	if err := d.learnReadiness(ctx, s, imageID); err != nil {
		return err
	}
	config := &container.Config{
		Image: imageID, Cmd: s.Command, Labels: map[string]string{Label: ""},
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}
	for name, value := range s.Env {
		config.Env = append(config.Env, name+"="+value)
	}
	host := d.rootHostConfig(services.namespace)
	host.PidMode = container.PidMode(services.namespace)
	if s.process, err = d.launch(ctx, config, host); err != nil {
		if strings.Contains(err.Error(), "executable file not found") {
			return s.misconfigured("cannot start", err.Error())
		}
		return fmt.Errorf("start the service %s: %w", s.Name, err)
	}
	go func() {
		defer close(s.ended)
		_, _ = io.Copy(&s.log, s.output)
	}()
	return nil
}

// Stopped returns a line about each service that no longer runs, or "".
func (s *Services) Stopped() string {
	var lines string
	for _, server := range s.servers {
		select {
		case <-server.ended:
			lines += fmt.Sprintf("\n[the service %s has stopped. Its last words: %s]\n", server.Name, server.lastWords())
		default:
		}
	}
	return lines
}

func (s *server) lastWords() string {
	return cmp.Or(strings.TrimSpace(valid(string(last([]byte(s.log.String()), 1500)))), "none")
}

// Close removes the servers and their data.
func (s *Services) Close() error {
	errs := make([]error, len(s.servers))
	var ending sync.WaitGroup
	for i, server := range s.servers {
		if server.end != nil {
			ending.Go(func() { errs[i] = server.end() })
		}
	}
	ending.Wait()
	return errors.Join(append(errs, s.holder.end())...)
}
