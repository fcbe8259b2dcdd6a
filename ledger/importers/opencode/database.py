"""OpenCode keeps all sessions in one SQLite file. Each is read as if it were the file `STORE/ID`."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ledger.codec import Json, loads
from ledger.errors import BadInput

SQLITE = b"SQLite format 3\0"
PATTERN = "opencode*.db"

_CHANGED = """
    SELECT id, max(time_updated, (
        SELECT coalesce(max(time_updated), 0) FROM message WHERE session_id = session.id
    ))
    FROM session WHERE :id IS NULL OR id = :id ORDER BY time_created, id"""
_INFO = "SELECT id, parent_id, directory, title, version, time_created FROM session WHERE id = ?"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"


def in_store(path: Path) -> bool:
    """Whether the path stands for one session of a store."""
    return path.name.startswith("ses") and path.parent.is_file()


def changed(path: Path) -> dict[Path, int]:
    """When each session of a store, or the one that `path` stands for, last changed, in milliseconds."""
    with _reading(path) as (store, connection):
        rows = connection.execute(_CHANGED, {"id": path.name if in_store(path) else None})
        return {store / id: time for id, time in rows}


def exports(path: Path) -> Iterator[Json]:
    """Those sessions as `opencode export` gives them. Other tables hold logins, and are not read."""
    for session in changed(path):
        with _reading(session) as (_, connection):
            connection.execute("BEGIN")  # So that a session which is being written is read at one moment.
            for id, parent, folder, title, version, time in connection.execute(_INFO, [session.name]):
                info = {"id": id, "parentID": parent, "directory": folder, "title": title, "version": version}
                messages = [
                    {"info": message, "parts": _rows(connection, _PARTS, message["id"])}
                    for message in _rows(connection, _MESSAGES, id)
                ]
                yield {"info": info | {"time": {"created": time}}, "messages": messages}


def _rows(connection: sqlite3.Connection, query: str, key: str) -> list[Any]:
    return [{**loads(data), "id": id} for id, data in connection.execute(query, [key])]


@contextmanager
def _reading(path: Path) -> Iterator[tuple[Path, sqlite3.Connection]]:
    store = path.parent if in_store(path) else path
    try:
        with closing(sqlite3.connect(f"{store.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            yield store, connection
    except (sqlite3.Error, TypeError) as error:
        raise BadInput(f"it is a SQLite database, but cannot be read as OpenCode's store: {error}") from None
