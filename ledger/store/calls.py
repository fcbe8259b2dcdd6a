"""Run the tracker on the model calls of a transaction, against the sessions as they are stored."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from cachetools import TTLCache
from sqlalchemy import Connection

from ledger.context import View
from ledger.errors import BadInput
from ledger.events import Event
from ledger.forks import fork_safe_lock
from ledger.store.database import Database
from ledger.store.log import to_event
from ledger.store.sessions import Head, lock_heads
from ledger.tracking.expansion import expand
from ledger.tracking.tracker import Tracker
from ledger.validation import Draft

CACHE_BYTES = 48 * 1024 * 1024
CACHE_SECONDS = 600
EVENT_BYTES = 1500
"""What an event takes in a tracker, beside twice its data."""


class _Cached(NamedTuple):
    tracker: Tracker
    size: int


_caches = WeakKeyDictionary[Database, TTLCache[str, _Cached]]()
_lock = fork_safe_lock()


class StoredTrackers:
    """The trackers of one transaction. Each is read from the database once, and then only catches up."""

    def __init__(self, database: Database, connection: Connection, heads: dict[str, Head]) -> None:
        self._database, self._connection = database, connection
        self.heads = heads
        """The sessions that the transaction holds. A subagent's is added when it turns up."""
        self.folded: dict[tuple[str, int], tuple[Event, dict[str, View]]] = {}
        self._open: dict[str, _Cached] = {}
        with _lock:
            self._cache = _caches.setdefault(database, TTLCache(CACHE_BYTES, CACHE_SECONDS, getsizeof=_size))

    def __call__(self, session: str) -> Tracker:
        if session not in self._open:
            if session not in self.heads:
                self.heads |= lock_heads(self._database, self._connection, [session])
            with _lock:  # Taken out, so that one which an error leaves half-way is never used again.
                cached = self._cache.pop(session, None)
            self._open[session] = (cached and self._caught_up(cached)) or self._read(session)
        return self._open[session].tracker

    def keep(self, drafts: Iterable[Draft]) -> None:
        """Cache the trackers, which have seen these new events too."""
        sizes = {session: cached.size for session, cached in self._open.items()}
        for draft in drafts:
            if draft.session in sizes:
                sizes[draft.session] += _weight(draft.payload)
        with _lock:
            for session, (tracker, _) in self._open.items():
                self.folded |= {(session, each[0].seq): each for each in tracker.mirror.folded}
                tracker.open("", None)
                tracker.mirror.folded = []
                self._cache[session] = _Cached(tracker, sizes[session])

    def _read(self, session: str) -> _Cached:
        rows = self._rows(session, 1) if self.heads[session].events else []
        tracker = Tracker(session, (to_event(session, *row, "") for row in rows))
        return _Cached(tracker, sum(_weight(row[3]) for row in rows) + 10 * EVENT_BYTES)

    def _caught_up(self, cached: _Cached) -> _Cached | None:
        """None if its last transaction was rolled back, or some of its events have been erased since."""
        mirror = cached.tracker.mirror
        rows = self._rows(mirror.session, mirror.log.last) if mirror.log.last else []
        if (
            not rows
            or rows[0][1] != mirror.log.events[-1].id
            or any(r[1].startswith("erasure-") for r in rows[1:])
        ):
            return None
        for row in rows[1:]:
            event = to_event(mirror.session, *row, "")
            mirror.add(event.id, event.type, event.data, event.time, event.erased)
        return _Cached(cached.tracker, cached.size + sum(_weight(row[3]) for row in rows[1:]))

    def _rows(self, session: str, first: int) -> Sequence[tuple[int, str, str, bytes | None, str | None]]:
        query = "SELECT seq, id, type, data, time FROM events WHERE session = {0} AND seq >= {0} ORDER BY seq"
        return self._database.run(self._connection, query.format(self._database.mark), (session, first))


def expand_calls(
    trackers: StoredTrackers, drafts: Sequence[tuple[int, Draft]]
) -> tuple[list[tuple[int, Draft]], list[tuple[int, str]]]:
    """The (index, draft) pairs with each model call's events in its place, and what was refused."""
    tracked = {draft.session for _, draft in drafts if draft.type == "model_call"}
    found, refused = [], []
    for index, draft in drafts:
        if draft.session not in tracked:
            found.append((index, draft))
            continue
        try:
            events, reasons = expand(trackers, draft._replace(id=draft.id or os.urandom(12).hex()))
        except BadInput as error:
            events, reasons = [], [str(error)]
        found += [(index, event) for event in events]
        refused += [(index, reason) for reason in reasons[:1]]
    trackers.keep(draft for _, draft in found)
    return found, refused


def _weight(payload: bytes | None) -> int:
    return EVENT_BYTES + 2 * len(payload or b"")


def _size(cached: _Cached) -> int:
    return min(cached.size, CACHE_BYTES // 2)
