"""Client for the ledger service."""

import json
from urllib.request import ProxyHandler, Request, build_opener

TIMEOUT_SECONDS = 5


class LedgerClient:
    def __init__(self, base_url):
        self.base_url = base_url
        # The ledger is internal, so the machine's proxy settings do not apply.
        self.opener = build_opener(ProxyHandler({}))

    def book(self, order):
        entry = {
            "order_id": order["id"],
            "total_amount": order["total"],
            "booked_at": order["placed_at"],
        }
        request = Request(
            f"{self.base_url}/entries",
            data=json.dumps(entry).encode(),
            headers={"Content-Type": "application/json"},
        )
        self.opener.open(request, timeout=TIMEOUT_SECONDS).close()
