"""One stored session, as the fold reads it."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, func, select

from ledger.codec import Json, loads
from ledger.errors import Unavailable
from ledger.events import Event
from ledger.lineage import Lineage, lineage_of
from ledger.store.database import KEYS_PER_QUERY
from ledger.store.rows import events, snapshots
from ledger.store.sessions import Head, read_about

_EVENTS = select(*events.c["session", "seq", "id", "type", "data", "time", "received"]).where(
    events.c.session == bindparam("session")
)
_BETWEEN = _EVENTS.where(events.c.seq.between(bindparam("first"), bindparam("last"))).order_by(events.c.seq)
_BY_SEQ = _EVENTS.where(events.c.seq.in_(bindparam("keys", expanding=True)))
_BY_ID = _EVENTS.where(events.c.id.in_(bindparam("keys", expanding=True)))
_IN_SESSION = snapshots.c.session == bindparam("session")
_SNAPSHOT_SEQ = select(func.max(snapshots.c.seq)).where(_IN_SESSION, snapshots.c.seq <= bindparam("at"))
_SNAPSHOT = {
    side: select(snapshots.c[side]).where(_IN_SESSION, snapshots.c.seq == bindparam("seq"))
    for side in ("before", "after")
}


def to_event(
    session: str, seq: int, id: str, type: str, data: bytes | None, time: Any, received: str
) -> Event:
    value = {} if data is None else loads(data)
    # Only `other` may hold something that is not an object.
    fields = value if isinstance(value, dict) else {"value": value}
    # Not `Event(…)`, whose constructor is Python code and takes half as long as parsing does.
    return tuple.__new__(Event, (session, seq, id, type, fields, time, received, data is None))


class StoredLog:
    def __init__(self, connection: Connection, head: Head) -> None:
        self._connection = connection
        self._head = head
        self.session = head.id
        self.last = head.events

    @property
    def lineage(self) -> Lineage:
        return lineage_of(self._head.about, partial(read_about, self._connection))

    def between(self, first: int, last: int) -> Sequence[Event]:
        last = min(last, self.last)
        if first > last:
            return []
        found = self._read(_BETWEEN, first=first, last=last)
        if len(found) != last - max(first, 1) + 1:
            raise Unavailable(
                f"events of session {self.session!r} were removed; run `turnledger verify` on it"
            )
        return found

    def by_seq(self, seqs: Collection[int]) -> dict[int, Event]:
        return {event.seq: event for event in self._among(_BY_SEQ, list(seqs))}

    def by_id(self, ids: Collection[str]) -> dict[str, Event]:
        # No id holds NUL, and PostgreSQL refuses to be asked for one.
        return {event.id: event for event in self._among(_BY_ID, [id for id in ids if "\0" not in id])}

    def snapshot_seq(self, at: int) -> int:
        return self._connection.scalar(_SNAPSHOT_SEQ, {"session": self.session, "at": at}) or 0

    def snapshot(self, seq: int, side: str) -> Json:
        found = self._connection.execute(_SNAPSHOT[side], {"session": self.session, "seq": seq})
        frozen: Json = loads(found.scalar_one())
        return frozen

    def gaps(self, at: int) -> int:
        return self._head.gaps(at)

    def _among(self, query: Executable, keys: list[Any]) -> Iterator[Event]:
        for start in range(0, len(keys), KEYS_PER_QUERY):
            yield from self._read(query, keys=keys[start : start + KEYS_PER_QUERY])

    def _read(self, query: Executable, **values: Any) -> list[Event]:
        rows = self._connection.execute(query, {"session": self.session, **values}).all()
        return [to_event(*row) for row in rows]
