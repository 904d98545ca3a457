"""Keeps the shop's orders and posts each one to the ledger."""
