package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/pkg/stdcopy"
)

// Label marks every container of a session. Its value is the real path of the session's tree.
const Label = "fixpoint.sandbox"

const engineCallLimit = time.Minute

func containerConfig(imageID string, uid, gid int, plan plan) *container.Config {
	return &container.Config{
		Image:       imageID,
		Entrypoint:  []string{"/bin/sh"},
		Cmd:         []string{"-s"},
		User:        fmt.Sprintf("%d:%d", uid, gid),
		WorkingDir:  "/",
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		Labels:      map[string]string{Label: plan.tree},
		// The shell's input ends with the worker's connection, and the container with the shell.
		OpenStdin: true, StdinOnce: true,
		AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}
}

func (d *dockerDriver) hostConfig(networkName string, plan plan) *container.HostConfig {
	var mounts []mount.Mount
	for _, m := range plan.mounts {
		mounts = append(mounts, mount.Mount{Type: mount.TypeBind, Source: m.Source, Target: m.Target, ReadOnly: !m.Writable})
	}
	return &container.HostConfig{
		AutoRemove:     true,
		Init:           new(false),
		LogConfig:      container.LogConfig{Type: "none"},
		NetworkMode:    container.NetworkMode(networkName),
		IpcMode:        container.IPCModePrivate,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		ReadonlyRootfs: true,
		Mounts:         mounts,
		ShmSize:        d.settings.shmBytes(),
		Tmpfs: map[string]string{
			"/tmp":      fmt.Sprintf("exec,mode=1777,uid=%d,gid=%d,size=%d", d.uid, d.gid, d.settings.tmpBytes()),
			sessionHome: fmt.Sprintf("exec,mode=700,uid=%d,gid=%d,size=%d", d.uid, d.gid, d.settings.homeBytes()),
		},
		Resources: container.Resources{
			Memory:     d.settings.MemoryBytes,
			MemorySwap: d.settings.MemoryBytes,
			PidsLimit:  new(int64(d.settings.Processes)),
		},
	}
}

// rootHostConfig lets a container's root change its own files and become another user, as package
// managers and servers' entrypoints do. Such a container is shown no folder of the host.
func (d *dockerDriver) rootHostConfig(networkName string) *container.HostConfig {
	host := d.hostConfig(networkName, plan{})
	host.ReadonlyRootfs = false
	host.CapAdd = []string{"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETGID", "SETUID", "SETPCAP", "NET_BIND_SERVICE"}
	return host
}

func (d *dockerDriver) launch(ctx context.Context, config *container.Config, host *container.HostConfig) (process, error) {
	config.Labels[OwnerLabel] = d.owner.id
	// A cancelled request could still make a container, whose id nobody would learn.
	createCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engineCallLimit)
	defer cancel()
	created, err := d.engine.ContainerCreate(createCtx, config, host, nil, nil, "")
	if err != nil {
		return process{}, err
	}
	attached, err := d.engine.ContainerAttach(ctx, created.ID,
		container.AttachOptions{Stream: true, Stdin: config.OpenStdin, Stdout: true, Stderr: true})
	if err != nil {
		return process{}, errors.Join(err, d.remove(created.ID))
	}
	output, unframed := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(unframed, unframed, attached.Reader)
		unframed.CloseWithError(err)
	}()
	end := func() error {
		attached.Close()
		_ = output.Close()
		return d.remove(created.ID)
	}
	if err := d.engine.ContainerStart(ctx, created.ID, container.StartOptions{}); err != nil {
		return process{}, errors.Join(err, end())
	}
	return process{id: created.ID, input: attached.Conn, output: output, end: end}, nil
}

// remove has its own deadline, so that it outlives the cancellation that may have caused it.
func (d *dockerDriver) remove(id string) error {
	ctx, cancel := context.WithTimeout(context.Background(), engineCallLimit)
	defer cancel()
	err := d.engine.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsConflict(err) { // The engine is already removing it.
		removed, failed := d.engine.ContainerWait(ctx, id, container.WaitConditionRemoved)
		select {
		case <-removed:
			return nil
		case err = <-failed:
		}
	}
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}
