import json

import pytest

from order_service.api import dispatch

MUGS = {"sku": "mug-moss", "unit_price": 1400, "quantity": 2}
TOWEL = {"sku": "towel-linen", "unit_price": 950, "quantity": 1}


def place(service, **changes):
    fields = {"email": "buyer@example.com", "items": [MUGS, TOWEL], **changes}
    return dispatch(service, "POST", "/orders", json.dumps(fields))


def test_an_order_is_totalled_and_kept(service):
    status, order = place(service)
    assert (status, order["total"]) == (201, 3750)
    assert dispatch(service, "GET", f"/orders/{order['id']}") == (200, order)


def test_an_order_is_posted_to_the_ledger(service, ledger):
    _, order = place(service)
    ledger.book.assert_called_once_with(order)


def test_an_order_stands_when_the_ledger_is_down(service, ledger, caplog):
    ledger.book.side_effect = ConnectionRefusedError
    assert place(service)[0] == 201
    assert "did not reach the ledger" in caplog.text


@pytest.mark.parametrize(
    "changes",
    [{"email": "nobody"}, {"items": []}, {"items": [{**MUGS, "quantity": 0}]}],
    ids=["email", "no-items", "quantity"],
)
def test_a_bad_order_is_refused(service, changes):
    assert place(service, **changes)[0] == 400


def test_an_order_ships_only_once(service):
    place(service)
    assert dispatch(service, "POST", "/orders/1/ship")[1]["shipped_on"] == "2025-03-14"
    assert dispatch(service, "POST", "/orders/1/ship")[0] == 400


def test_an_unknown_order_is_not_found(service):
    assert dispatch(service, "GET", "/orders/99")[0] == 404
    assert dispatch(service, "GET", "/orders/latest")[0] == 404
