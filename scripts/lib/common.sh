# shellcheck shell=bash
# What every script needs. Written for bash 3.2, which macOS ships.

if [[ $(uname) == Darwin ]]; then
  cache=${XDG_CACHE_HOME:-$HOME/Library/Caches}/fixpoint-dev
else
  cache=${XDG_CACHE_HOME:-$HOME/.cache}/fixpoint-dev
fi
mkdir -p "$cache/bin"
# Last, so that the user's own programs win. Debian keeps dockerd in /usr/sbin.
export PATH=$PATH:/usr/sbin:$cache/bin

sudo=()
[[ $EUID == 0 ]] || sudo=(sudo)

say() { echo "==> $*" >&2; }
warn() { echo "!!! $*" >&2; }
die() { warn "$@" && exit 1; }
have() { command -v "$1" >/dev/null; }
as_root() { ${sudo[@]+"${sudo[@]}"} "$@"; }

# can_be_root asks for a password, where sudo wants one, before any output is hidden.
can_be_root() { [[ $EUID == 0 ]] || { have sudo && sudo true; }; }

# quietly shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  tail -n 20 <<<"$output" >&2
  return 1
}

# locked NAME COMMAND... keeps two runs from installing the same thing at once.
locked() {
  (
    if have flock; then flock 9; fi
    "${@:2}" 9>&-
  ) 9>"$cache/$1.lock"
}

# once PATH COMMAND... runs a command that makes PATH, unless it has succeeded
# before. What an interrupted run left there is removed first.
once() { locked "${1##*/}" once_unlocked "$@"; }
once_unlocked() {
  [[ -e $1 && -e $1.done ]] && return
  rm -rf "$1" "$1.done" && "${@:2}" && touch "$1.done"
}

# checksum makes an image's tag from what went into it, so an old image is never taken for the current one.
checksum() { cksum | cut -d ' ' -f 1; }
