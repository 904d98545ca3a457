# shellcheck shell=bash disable=SC2154 # $cache comes from common.sh
# Provides a Compose program, version 2 or later.

provide_compose() {
  [[ -n ${FIXPOINT_TEST_COMPOSE:-} ]] && return
  # Not from apt: Debian 12 has only version 1.
  use_compose "$(command -v docker-compose)" || use_compose "$(compose_plugin)" ||
    { brew_install docker-compose && use_compose "$(brew --prefix)/bin/docker-compose"; } ||
    { conda_install docker-compose && use_compose "$cache/docker-compose/bin/docker-compose"; }
}

# The plug-in behind `docker compose` also runs by itself.
compose_plugin() {
  rig_docker info --format '{{range .ClientInfo.Plugins}}{{if eq .Name "compose"}}{{.Path}}{{end}}{{end}}' 2>/dev/null
}

use_compose() {
  local version
  version=$("$1" version --short 2>/dev/null) && [[ ${version#v} != 1.* ]] && export FIXPOINT_TEST_COMPOSE=$1
}
