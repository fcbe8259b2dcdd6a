"""The lists that commands, routes and pages show of a ledger."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any

import orjson
from pydantic import BaseModel

from api.paging import Page, page_of
from ledger.events import EventType
from ledger.responses import Point, points
from ledger.selection import Filter
from ledger.store import SessionInfo, Store
from ledger.store.snapshots import Snapshot

EXPORT_CHUNK_BYTES = 1024 * 1024


class StoredEvent(BaseModel):
    """Describes `StoredRow.document`, whose data goes out as the stored bytes, without being parsed."""

    session: str
    seq: int
    id: str
    type: EventType
    time: str | None
    producer: str | None
    n: int | None
    received: str
    hash: str
    data: Any
    erased: bool = False


def session_page(
    store: Store, chosen: Filter, after: str = "", limit: int | None = None
) -> Page[SessionInfo]:
    return page_of(chosen.sessions(store, after, limit and limit + 1), limit, lambda session: session.id)


def snapshot_page(store: Store, session: str, after: int = 0, limit: int | None = None) -> Page[Snapshot]:
    return page_of(store.snapshots(session, after, limit and limit + 1), limit, lambda snapshot: snapshot.seq)


def point_page(store: Store, session: str, after: int | None = None, limit: int | None = None) -> Page[Point]:
    found = _points(store, session, store.session(session).hash)
    start = 0 if after is None else bisect_right(found, after, key=lambda point: point.at)
    return page_of(found[start:], limit, lambda point: point.at)


def event_page(store: Store, session: str, after: int, limit: int, types: Collection[str] = ()) -> bytes:
    """A `Page[StoredEvent]` as JSON. Large events end a page early."""
    last = store.session(session).events
    rows = store.page(session, after, limit, types)
    end = rows[-1].seq if rows else last
    more = end < last and (not types or store.page(session, end, 1, types))
    return orjson.dumps({"items": [row.document() for row in rows], "next": end if more else None})


def export(store: Store, sessions: Iterable[str]) -> Iterator[bytes]:
    """JSON Lines, in chunks that are worth a write."""
    chunk = bytearray()
    for session in sessions:
        for line in store.export(session):
            if len(line) > EXPORT_CHUNK_BYTES:
                # In pieces, because each layer on the way out copies what it is given.
                yield bytes(chunk)
                chunk.clear()
                for start in range(0, len(line), EXPORT_CHUNK_BYTES):
                    yield line[start : start + EXPORT_CHUNK_BYTES]
                continue
            chunk += line
            if len(chunk) >= EXPORT_CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
    yield bytes(chunk)


@lru_cache(maxsize=4)
def _points(store: Store, session: str, _head_hash: str) -> list[Point]:
    """Finding points reads the whole session, so its pages share one reading until the session grows."""
    return list(points(store.events(session)))
