"""The append-only store, on SQLite or PostgreSQL."""

from ledger.store.append import Receipt, Rejection
from ledger.store.database import Database
from ledger.store.rows import StoredRow
from ledger.store.sessions import SessionInfo
from ledger.store.store import Store

__all__ = ["Database", "Receipt", "Rejection", "SessionInfo", "Store", "StoredRow"]
