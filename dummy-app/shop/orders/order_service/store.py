"""Orders in SQLite."""

import json
import sqlite3

SCHEMA = """
CREATE TABLE IF NOT EXISTS orders (
    id INTEGER PRIMARY KEY,
    email TEXT NOT NULL COLLATE NOCASE,
    items TEXT NOT NULL,
    total INTEGER NOT NULL,
    status TEXT NOT NULL DEFAULT 'paid',
    placed_at TEXT NOT NULL,
    shipped_on TEXT
)
"""


def _order(row):
    return {**row, "items": json.loads(row["items"])}


class OrderStore:
    def __init__(self, path):
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.row_factory = sqlite3.Row
        self.db.execute(SCHEMA)

    def close(self):
        self.db.close()

    def add(self, email, items, total, placed_at):
        cursor = self.db.execute(
            "INSERT INTO orders (email, items, total, placed_at) VALUES (?, ?, ?, ?)",
            (email, json.dumps(items), total, placed_at),
        )
        return self.get(cursor.lastrowid)

    def get(self, order_id):
        cursor = self.db.execute("SELECT * FROM orders WHERE id = ?", (order_id,))
        row = cursor.fetchone()
        return _order(row) if row else None

    def history(self, email):
        """A customer's paid and shipped orders, newest first."""
        rows = self.db.execute(
            """
            SELECT * FROM orders
            WHERE email = ? AND status = 'paid' OR status = 'shipped'
            ORDER BY id DESC
            """,
            (email,),
        )
        return [_order(row) for row in rows]

    def mark_shipped(self, order_id, day):
        self.db.execute(
            "UPDATE orders SET status = 'shipped', shipped_on = ? WHERE id = ?",
            (day, order_id),
        )

    def mark_returned(self, order_id):
        self.db.execute(
            "UPDATE orders SET status = 'returned' WHERE id = ?", (order_id,)
        )
