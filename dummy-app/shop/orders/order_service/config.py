"""Settings, read from the environment."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    port: int
    database: str
    ledger_url: str
    ledger_enabled: bool


def load_config(env):
    return Config(
        port=int(env.get("ORDERS_PORT", "3001")),
        database=env.get("ORDERS_DB", "orders.db"),
        ledger_url=env.get("LEDGER_URL", "http://127.0.0.1:3002").rstrip("/"),
        ledger_enabled=bool(env.get("LEDGER_ENABLED", "true")),
    )
