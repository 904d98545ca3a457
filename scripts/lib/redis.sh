# shellcheck shell=bash
# Provides the program or image from which each test starts its own Redis.

provide_redis() {
  need redis-server && return
  local image=${FIXPOINT_TEST_REDIS_IMAGE:-redis:7}
  have_users_engine && need_image "$image" && export FIXPOINT_TEST_REDIS_IMAGE=$image
}
