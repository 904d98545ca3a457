import logging
import os

from .config import load_config
from .ledger import LedgerClient
from .server import make_server
from .service import OrderService
from .store import OrderStore


def main():
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    config = load_config(os.environ)
    ledger = LedgerClient(config.ledger_url) if config.ledger_enabled else None
    server = make_server(OrderService(OrderStore(config.database), ledger), config.port)
    logging.info("Orders on http://127.0.0.1:%d", config.port)
    server.serve_forever()


if __name__ == "__main__":
    main()
