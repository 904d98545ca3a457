#!/bin/sh
# Makes the Compose stack's own passwords on its first start, and gives each service only those
# that it needs. Each folder under /secrets is a volume that one service mounts.
set -eu
cd /secrets
# The services run as different users. What keeps a file private is who mounts its volume.
umask 022

# kept FILE prints the secret in FILE, which it makes if need be.
kept() {
  [ -s "$1" ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$1"
  cat "$1"
}
mongo_password=$(kept mongo/password)
redis_password=$(kept redis/password)
worker_token=$(kept worker/token)

echo "requirepass $redis_password" >redis/redis.conf
# `fixpoint serve` and `fixpoint worker` read .env from their working folder.
cat >worker/.env <<END
REDIS_URL=redis://:$redis_password@redis:6379
FIXPOINT_WORKER_TOKEN=$worker_token
END
cat worker/.env - >orchestrator/.env <<END
MONGO_URL=mongodb://fixpoint:$mongo_password@mongo:27017/fixpoint?authSource=admin
END
