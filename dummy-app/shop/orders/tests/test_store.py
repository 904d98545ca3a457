ITEMS = [{"sku": "mug-moss", "unit_price": 1400, "quantity": 1}]


def add_order(store, email):
    return store.add(email, ITEMS, 1400, "2025-03-14T09:30:00Z")["id"]


def history_ids(store, email):
    return [order["id"] for order in store.history(email)]


def test_items_come_back_as_they_went_in(store):
    assert store.get(add_order(store, "buyer@example.com"))["items"] == ITEMS


def test_history_is_newest_first(store):
    first = add_order(store, "buyer@example.com")
    second = add_order(store, "Buyer@example.com")
    store.mark_shipped(first, "2025-03-15")
    assert history_ids(store, "buyer@example.com") == [second, first]


def test_history_leaves_out_returned_orders(store):
    store.mark_returned(add_order(store, "buyer@example.com"))
    assert history_ids(store, "buyer@example.com") == []
