"""Erasure: take a session's text out of every place where the ledger keeps it."""
