# shellcheck shell=bash disable=SC2154 # variables come from common.sh and lifetime.sh
# Finds or starts a Docker engine.

# users_engine prints the address of the engine that `docker` already reaches.
users_engine() {
  have docker && docker version >/dev/null 2>&1 || return
  echo "${DOCKER_HOST:-$(docker context inspect --format '{{.Endpoints.docker.Host}}')}"
}

rig_docker() { docker --host "$FIXPOINT_TEST_DOCKER_HOST" "$@"; }

# have_users_engine is true if the rig has an engine that it did not start itself.
# Only such an engine is asked for official images.
have_users_engine() { [[ -n ${FIXPOINT_TEST_DOCKER_HOST:-} && -z ${private_engine:-} ]]; }

provide_engine() {
  if [[ -n ${FIXPOINT_TEST_DOCKER_HOST:-} ]] || FIXPOINT_TEST_DOCKER_HOST=$(users_engine); then
    export FIXPOINT_TEST_DOCKER_HOST
    say "Using the Docker engine at $FIXPOINT_TEST_DOCKER_HOST"
  else
    start_engine
  fi
}

start_engine() {
  local dir=$scratch/docker
  [[ $(uname) == Linux ]] && can_be_root && need dockerd docker || return
  # An engine started with --bridge=none deletes docker0, even another engine's.
  if [[ -e /sys/class/net/docker0 ]]; then
    warn "This machine has a Docker engine that does not answer you. Start it, or join the docker group."
    return 1
  fi

  say "Starting a private Docker engine"
  mkdir "$dir"
  echo '{}' >"$dir/daemon.json"
  spawn "$dir/log" ${sudo[@]+"${sudo[@]}"} "$(command -v dockerd)" \
    --config-file "$dir/daemon.json" --host "unix://$dir/sock" --group "$(id -g)" \
    --data-root "$dir/data" --exec-root "$dir/exec" --pidfile "$dir/pid" \
    --containerd-namespace "${scratch##*/}" \
    --bridge=none --iptables=false --ip-forward=false --ip-masq=false
  on_exit stop_engine "$spawned" "$dir"
  await "$spawned" docker --host "unix://$dir/sock" version || { tail -n 20 "$dir/log" >&2 && return 1; }
  private_engine=1
  export FIXPOINT_TEST_DOCKER_HOST=unix://$dir/sock
}

stop_engine() {
  local docker=(docker --host "unix://$2/sock")
  say "Stopping the private Docker engine"
  {
    # A network's bridge would outlive the engine.
    "${docker[@]}" ps -aq | xargs -r "${docker[@]}" rm -f
    "${docker[@]}" network prune -f
  } >/dev/null 2>&1
  # The shell's own kill, because a slim system has no such program for sudo to run.
  if running "$1"; then as_root sh -c "kill $1" || return; fi
  wait "$1"
  # Left mounted once a container has used the host's network.
  as_root umount "$2/exec/netns/default" 2>/dev/null
  as_root rm -rf --one-file-system "$2"
}

have_image() { rig_docker image inspect "$1" >/dev/null 2>&1; }

# need_image NAME pulls an image that the user's engine lacks.
need_image() {
  have_image "$1" && return
  say "Pulling $1"
  quietly rig_docker pull "$1"
}
