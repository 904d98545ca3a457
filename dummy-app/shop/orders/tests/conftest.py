from datetime import UTC, datetime
from unittest.mock import Mock

import pytest

from order_service.service import OrderService
from order_service.store import OrderStore


@pytest.fixture
def store():
    store = OrderStore(":memory:")
    yield store
    store.close()


@pytest.fixture
def ledger():
    return Mock(spec=["book"])


@pytest.fixture
def service(store, ledger):
    return OrderService(store, ledger, lambda: datetime(2025, 3, 14, 9, 30, tzinfo=UTC))
