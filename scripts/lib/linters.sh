# shellcheck shell=bash disable=SC2154 # $cache comes from common.sh
# Runs each pinned linter, installing it in the cache on first use.

golangci_version=2.12.2
ruff_version=0.17.8
eslint_version=9.39.1

run_golangci() {
  local prefix=$cache/golangci-lint-$golangci_version
  if [[ $(golangci-lint version --short 2>/dev/null) == "$golangci_version" ]]; then
    golangci-lint "$@"
  else
    conda_install "golangci-lint=$golangci_version" || once "$prefix" build_golangci "$prefix" || return
    "$prefix/bin/golangci-lint" "$@"
  fi
}

build_golangci() {
  say "Building golangci-lint $golangci_version into $1"
  GOBIN=$1/bin quietly go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
}

run_ruff() { pip_install "ruff==$ruff_version" && "$cache/ruff-$ruff_version/bin/ruff" "$@"; }

run_eslint() {
  local prefix=$cache/eslint-$eslint_version
  need node npm && once "$prefix" install_eslint "$prefix" && "$prefix/node_modules/.bin/eslint" "$@"
}

install_eslint() {
  say "Installing ESLint $eslint_version with npm into $1"
  quietly npm install --prefix "$1" --ignore-scripts --no-audit --no-fund "eslint@$eslint_version"
}
