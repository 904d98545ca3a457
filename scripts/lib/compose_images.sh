# shellcheck shell=bash disable=SC2154 # variables come from common.sh and lifetime.sh
# Makes the base images of docker-compose.yml with no container registry.

stack_packages=ca-certificates,curl,gcc,git,libc6-dev,python3-pymongo,redis-server

provide_compose_images() {
  [[ -n ${FIXPOINT_TEST_DOCKER_HOST:-} ]] && need docker || return
  # Without apt, Compose pulls the official images.
  have apt-get || { have_users_engine; return; }
  local base
  base=fixpoint-test-stack:$(checksum <<<"$stack_packages")
  import_stack_base "$base" || return
  export FIXPOINT_RUNTIME_IMAGE=$base FIXPOINT_REDIS_IMAGE=$base

  FIXPOINT_GO_IMAGE=fixpoint-test-go:$({ echo "$base" && go version && cat go.sum scripts/images/go.* && declare -f go_files; } | checksum)
  export FIXPOINT_GO_IMAGE
  derive_image "$FIXPOINT_GO_IMAGE" "$base" go \
    --build-arg "GOROOT=$(go env GOROOT)" --build-arg "GOMODCACHE=$(go env GOMODCACHE)" --build-arg "GOCACHE=$(go env GOCACHE)" || return

  need mongod || { have_users_engine; return; }
  FIXPOINT_MONGO_IMAGE=fixpoint-test-mongo:$({ echo "$base" && mongod --version && cat scripts/images/mongo*; } | checksum)
  export FIXPOINT_MONGO_IMAGE
  derive_image "$FIXPOINT_MONGO_IMAGE" "$base" mongo --build-arg "MONGOD=$(mongod_path)"
}

import_stack_base() {
  local tarball=$cache/image-stack-${1#*:}.tar
  have_image "$1" && return
  once "$tarball" bootstrap_debian "$tarball" "$stack_packages" || return
  say "Importing $1"
  quietly rig_docker import "$tarball" "$1"
}

# derive_image NAME BASE KIND [BUILD-FLAGS] builds scripts/images/KIND.Dockerfile with the host's
# files that KIND_files lists, at the paths that they have here.
derive_image() {
  local context=$scratch/image-$3
  have_image "$1" && return
  say "Building $1"
  cp -R scripts/images "$context" && "$3_files" >"$context/list" &&
    quietly tar --create --file "$context/host.tar" --dereference --hard-dereference --files-from "$context/list" &&
    quietly rig_docker build --tag "$1" --file "$context/$3.Dockerfile" --build-arg "BASE_IMAGE=$2" "${@:4}" "$context"
}

# The toolchain, the modules and the compiled dependencies, which spare the image's build minutes.
go_files() {
  local compiled
  compiled=$(go list -export -deps -f '{{.Export}}' ./cmd/fixpoint | grep .) || return
  # Beside go.work, this would fetch every module in the graph and not only those in go.mod.
  cp go.mod go.sum "$scratch" && go -C "$scratch" mod download || return
  go env GOROOT
  go list -m -f '{{if and .Dir (not .Main)}}{{.GoMod}}{{end}}' all | awk 'sub(/mod$/, "zip") { print; print $0 "hash" }' || return
  find "$(go env GOMODCACHE)/cache/download" -name '*.mod' -o -name '*.info'
  echo "$compiled"
  # The cache finds an output, ID-d, through a small file that holds its ID.
  grep -rlF --include='*-a' -e "$(sed -E 's,.*/(.*)-d$,\1,' <<<"$compiled")" "$(go env GOCACHE)"
}

mongod_path() { realpath "$(command -v mongod)"; }

# The program and the libraries that came with it.
mongo_files() {
  mongod_path
  ldd "$(mongod_path)" | awk '$3 ~ /^\// && $3 !~ /^(\/usr)?\/lib/ { print $3 }' | xargs -r realpath --no-symlinks
}
