"""Lock and save sessions' rows, in plain SQL because every append does both."""

from collections.abc import Collection

from sqlalchemy import Connection

from ledger.clock import now
from ledger.store.database import Database
from ledger.store.log import KEYS_PER_QUERY
from ledger.store.sessions import Head
from ledger.store.tables import sessions

_COLUMNS = sessions.columns.keys()
_CHANGING = ("events", "hash", "updated", "importer", "counts", "producers", "about")


def lock_heads(database: Database, connection: Connection, names: Collection[str]) -> dict[str, Head]:
    """Load or create the sessions' rows, and keep other writers off them until the transaction ends."""
    ordered = sorted(names)  # One order for every writer, so that they do not deadlock.
    heads = _lock(database, connection, ordered)
    if new := [name for name in ordered if name not in heads]:
        created = now()
        rows = [Head(name, created, created).to_row() for name in new]
        connection.execute(database.insert(sessions).on_conflict_do_nothing(), rows)
        heads |= _lock(database, connection, new)
    return heads


def save_heads(database: Database, connection: Connection, heads: Collection[Head]) -> None:
    changes = ", ".join(f"{name} = {database.mark}" for name in _CHANGING)
    rows = [tuple(row[name] for name in (*_CHANGING, "id")) for row in map(Head.to_row, heads)]
    database.run(connection, f"UPDATE sessions SET {changes} WHERE id = {database.mark}", *rows)


def _lock(database: Database, connection: Connection, names: list[str]) -> dict[str, Head]:
    heads = {}
    for start in range(0, len(names), KEYS_PER_QUERY):
        keys = tuple(names[start : start + KEYS_PER_QUERY])
        marks = ", ".join([database.mark] * len(keys))
        query = f"SELECT {', '.join(_COLUMNS)} FROM sessions WHERE id IN ({marks}) ORDER BY id"
        for row in database.run(connection, query if database.file else f"{query} FOR UPDATE", keys):
            heads[row[0]] = Head.from_row(row)
    return heads
