# shellcheck shell=bash disable=SC2154 # variables come from lifetime.sh
# Provides one MongoDB. Each test takes a database of its own in it.

provide_mongo() {
  [[ -n ${FIXPOINT_TEST_MONGO_URL:-} ]] && return
  local launch
  if need mongod; then
    launch=launch_mongod
  elif have_users_engine && need_image "${FIXPOINT_TEST_MONGO_IMAGE:=mongo:8}"; then
    launch=launch_mongo_container
  else
    warn "MongoDB comes from PATH, Homebrew, conda-forge or your Docker engine. Or set FIXPOINT_TEST_MONGO_URL."
    return 1
  fi

  say "Starting MongoDB"
  local port log
  # The port may be taken. These lie below the range that the kernel hands out.
  for port in $((20000 + RANDOM % 7000)) $((20000 + RANDOM % 7000)) $((20000 + RANDOM % 7000)); do
    log=$scratch/mongo-$port.log
    "$launch" "$log" "$port"
    on_exit stop "$spawned"
    if await "$spawned" grep -q 'Waiting for connections' "$log"; then
      export FIXPOINT_TEST_MONGO_URL=mongodb://127.0.0.1:$port
      return
    fi
  done
  tail -n 5 "$log" >&2
  return 1
}

launch_mongod() {
  mkdir -p "$scratch/mongo-$2"
  spawn "$1" mongod --dbpath "$scratch/mongo-$2" --bind_ip 127.0.0.1 --port "$2" \
    --nounixsocket --wiredTigerCacheSizeGB 0.5
}

launch_mongo_container() {
  spawn "$1" docker --host "$FIXPOINT_TEST_DOCKER_HOST" run --rm --publish "127.0.0.1:$2:27017" \
    "$FIXPOINT_TEST_MONGO_IMAGE"
}
