"""What can happen to an order."""

import logging
from datetime import UTC, datetime

from .returns import can_return

log = logging.getLogger(__name__)


class OrderError(Exception):
    """A request that we refuse. The message is for the caller."""


class OrderNotFound(OrderError):
    pass


def _is_valid_item(item):
    if not isinstance(item, dict) or not isinstance(item.get("sku"), str):
        return False
    numbers = (item.get("unit_price"), item.get("quantity"))
    return all(type(n) is int and 0 < n <= 1_000_000 for n in numbers)


class OrderService:
    def __init__(self, store, ledger, now=lambda: datetime.now(UTC)):
        self.store = store
        self.ledger = ledger
        self.now = now

    def place(self, email, items):
        if not isinstance(email, str) or "@" not in email:
            raise OrderError("email must be an email address")
        if not isinstance(items, list) or not items:
            raise OrderError("an order needs at least one item")
        if not all(map(_is_valid_item, items)):
            raise OrderError("each item needs a sku, a unit_price and a quantity")

        total = sum(item["unit_price"] * item["quantity"] for item in items)
        placed_at = self.now().strftime("%Y-%m-%dT%H:%M:%SZ")
        order = self.store.add(email, items, total, placed_at)
        if self.ledger:
            self._book(order)
        return order

    def _book(self, order):
        try:
            self.ledger.book(order)
        except OSError:
            # The sale stands; accounts book it by hand from this log line.
            log.exception("order %d did not reach the ledger", order["id"])

    def get(self, order_id):
        order = self.store.get(order_id)
        if order is None:
            raise OrderNotFound(f"there is no order {order_id}")
        return order

    def history(self, email):
        return self.store.history(email)

    def ship(self, order_id):
        if self.get(order_id)["status"] != "paid":
            raise OrderError("only a paid order can be shipped")
        self.store.mark_shipped(order_id, self.now().date().isoformat())
        return self.get(order_id)

    def take_back(self, order_id):
        if not can_return(self.get(order_id), self.now().date()):
            raise OrderError("this order cannot be returned")
        self.store.mark_returned(order_id)
        return self.get(order_id)
