#!/bin/sh
# Runs the whole shop until it is interrupted or one of the services stops.
set -eu
cd "$(dirname "$0")"

for program in node python3 php; do
  if ! command -v "$program" >/dev/null; then
    echo "start.sh: $program is not installed" >&2
    exit 1
  fi
done

export HOST="${HOST:-127.0.0.1}"
export PORT="${PORT:-3000}"
export ORDERS_PORT=$((PORT + 1))
ledger_address="127.0.0.1:$((PORT + 2))"
data=$(mktemp -d)

export ORDERS_URL="http://127.0.0.1:$ORDERS_PORT"
export ORDERS_DB="$data/orders.db"
export LEDGER_URL="http://$ledger_address"
export LEDGER_FILE="$data/ledger.jsonl"

children=""
stop() {
  for child in $children; do
    kill "$child" 2>/dev/null || true
  done
  wait
  rm -rf "$data"
}
trap stop EXIT
trap 'exit 0' HUP INT TERM

php -S "$ledger_address" ledger/public/index.php &
children="$children $!"
PYTHONPATH=orders python3 -B -m order_service &
children="$children $!"
node storefront/src/server.js &
children="$children $!"

while sleep 1; do
  for child in $children; do
    if ! kill -0 "$child" 2>/dev/null; then
      echo "start.sh: a service has stopped; shutting down" >&2
      exit 1
    fi
  done
done
