from datetime import date

from order_service.returns import can_return

SHIPPED = {"status": "shipped", "shipped_on": "2025-03-01"}


def test_an_unshipped_order_cannot_be_returned():
    assert not can_return({"status": "paid", "shipped_on": None}, date(2025, 3, 2))


def test_a_return_on_day_thirty_is_accepted():
    assert can_return(SHIPPED, date(2025, 3, 31))


def test_a_return_on_day_thirty_one_is_refused():
    assert not can_return(SHIPPED, date(2025, 4, 1))
