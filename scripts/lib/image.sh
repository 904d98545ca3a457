# shellcheck shell=bash disable=SC2154 # $cache comes from common.sh
# Puts the image that the sandbox tests run in on the rig's engine.

image_packages=ca-certificates,git,make,nodejs,npm,php-cli,phpunit,python3-pip,python3-pytest,python3-venv

provide_image() {
  [[ -n ${FIXPOINT_TEST_IMAGE:-} ]] && return
  [[ -n ${FIXPOINT_TEST_DOCKER_HOST:-} ]] && need docker || return
  local tag
  tag=$(go env GOVERSION | cut -d ' ' -f 1)-$(checksum <<<"$image_packages")
  if ! have_image "fixpoint-test:$tag"; then
    import_image "$tag" || build_image "$tag" || return
  fi
  export FIXPOINT_TEST_IMAGE=fixpoint-test:$tag
}

# import_image needs a Debian mirror, but no container registry.
import_image() {
  local tarball=$cache/image-$1.tar
  have apt-get && once "$tarball" bootstrap_image "$tarball" || return
  say "Importing fixpoint-test:$1"
  quietly rig_docker import \
    --change 'ENV PATH=/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
    "$tarball" "fixpoint-test:$1"
}

# bootstrap_debian TARBALL PACKAGES writes a Debian root file system.
bootstrap_debian() {
  can_be_root && need mmdebstrap || return
  [[ -e /usr/share/keyrings/debian-archive-keyring.gpg ]] || apt_install debian-archive-keyring || return
  say "Building a Debian image with mmdebstrap into $1"
  # Made here first, so that it is the user's and not root's.
  : >"$1"
  quietly as_root mmdebstrap --variant=apt --include="$2" \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    bookworm "$1"
}

bootstrap_image() {
  bootstrap_debian "$1" "$image_packages" || return
  tar --append --file "$1" --dereference --hard-dereference --owner 0 --group 0 --mode a+rX \
    --directory "$(go env GOROOT)" --exclude ./test --exclude ./api --transform 's,^\.,./usr/local/go,' .
}

build_image() {
  local base=${FIXPOINT_TEST_GO_IMAGE:-golang:1.26-bookworm}
  have_users_engine || return
  say "Building fixpoint-test:$1 from $base"
  quietly rig_docker build --network host --tag "fixpoint-test:$1" \
    --build-arg BASE_IMAGE="$base" --build-arg EXTRA_PACKAGES="${image_packages//,/ }" deploy/sandbox
}
