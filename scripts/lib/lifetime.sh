# shellcheck shell=bash
# Gives a script a scratch folder and servers that go when it ends, however it ends.

cleanups=()

# on_exit COMMAND... registers a clean-up. The last registered runs first.
on_exit() { cleanups+=("$(printf '%q ' "$@")"); }

clean_up() {
  local i
  trap '' HUP INT TERM PIPE
  for ((i = ${#cleanups[@]} - 1; i >= 0; i--)); do
    eval "${cleanups[i]}" || true
  done
}
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 141' PIPE
trap 'exit 143' TERM

# Not under TMPDIR, which can be too long for a socket's path.
scratch=$(mktemp -d /tmp/fixpoint-rig.XXXXXX)
on_exit rm -rf "$scratch"

# spawn LOG COMMAND... runs a command in the background and sets $spawned to its id.
# It gets its own process group, so that Ctrl-C leaves it up for an orderly stop.
spawn() {
  set -m
  "${@:2}" </dev/null >"$1" 2>&1 &
  # shellcheck disable=SC2034 # for the caller
  spawned=$!
  set +m
}

running() { jobs -pr | grep -x "$1" >/dev/null; }

# stop PID ends a spawned command and its children.
stop() {
  if running "$1"; then kill -- "-$1"; fi
  wait "$1" 2>/dev/null
}

# await PID COMMAND... waits up to a minute for a command to succeed, while PID lives.
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}" >/dev/null 2>&1; do
    running "$1" && ((SECONDS < deadline)) || return
    sleep 0.2
  done
}
