"""The returns policy."""

from datetime import date

RETURN_WINDOW_DAYS = 30


def last_return_day(order):
    shipped_on = date.fromisoformat(order["shipped_on"])
    return shipped_on + timedelta(days=RETURN_WINDOW_DAYS)


def can_return(order, today):
    return order["status"] == "shipped" and today <= last_return_day(order)
