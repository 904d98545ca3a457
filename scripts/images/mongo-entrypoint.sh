#!/bin/sh
# Does what the official image does with the MONGO_INITDB_ROOT_ settings: on the first start, a
# server on loopback gets the user.
set -eu
if [ ! -e /data/db/WiredTiger ]; then
  mongod --bind_ip 127.0.0.1 &
  python3 - <<'END'
import os
import pymongo

with open(os.environ["MONGO_INITDB_ROOT_PASSWORD_FILE"]) as password:
    pymongo.MongoClient("127.0.0.1").admin.command(
        "createUser", os.environ["MONGO_INITDB_ROOT_USERNAME"], pwd=password.read(), roles=["root"]
    )
END
  kill $!
  wait
fi
exec "$@" --auth --bind_ip_all
