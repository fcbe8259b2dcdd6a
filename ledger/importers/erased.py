"""Keep erased events erased when their file is imported under a new session id."""

from collections import defaultdict
from pathlib import Path

from sqlalchemy import select

from ledger.clock import now
from ledger.codec import Json, loads
from ledger.errors import BadInput
from ledger.importers.bookmarks import bookmarks, key_of
from ledger.store import Store
from ledger.store.erase import erase_events
from ledger.store.rows import events


class Erased:
    """The events of one file that were erased from a session that it gave before.

    Two files can use the same session and event ids. So an event is known by its id and type, and also
    by its time or by having come from the same path.
    """

    def __init__(self, store: Store, path: Path) -> None:
        self._store = store
        self._from_path = _sessions_from(store, path)
        self._known: dict[str, dict[str, list[Json]]] = {}
        self._blanked: dict[str, list[str]] = defaultdict(list)

    def blank(self, own: str, event: Json) -> Json | BadInput:
        """The event as an export shows an erased one, if it is. `own` is its session's id in the file."""
        if not isinstance(event.get("id"), str) or event.get("erased") is True or not own.isprintable():
            return event
        if event.get("type") == "model_call" and self._erased_of(own):
            return BadInput(f"events of session {own!r} were erased, and this request may repeat their text")
        for earlier in self._erased_of(own).get(event["id"], ()):
            same_time = earlier["time"] is not None and earlier["time"] == event.get("time")
            if earlier["type"] == event.get("type") and (
                same_time or earlier["session"] in self._from_path[own]
            ):
                self._blanked[event["session"]].append(event["id"])
                return event | {
                    "data": {},
                    "erased": True,
                    "received": now(),
                    "digest": earlier["digest"].hex(),
                }
        return event

    def record(self) -> None:
        """Call it once the blanked events are stored: `verify` wants an erasure on record for each."""
        database = self._store.database
        while self._blanked:
            session, ids = self._blanked.popitem()
            blank = select(events.c.seq).where(
                events.c.session == session, events.c.id.in_(ids), events.c.salt.is_(None)
            )
            with database.write() as connection:
                if seqs := connection.scalars(blank).all():
                    erase_events(database, connection, session, seqs)

    def _erased_of(self, own: str) -> dict[str, list[Json]]:
        if own not in self._known:
            query = select(*events.c["session", "id", "type", "time", "digest"]).where(
                events.c.session.in_({own, *self._from_path[own]}), events.c.salt.is_(None)
            )
            by_id = self._known[own] = defaultdict(list)
            with self._store.database.read() as connection:
                for row in connection.execute(query):
                    by_id[row.id].append(row._asdict())
        return self._known[own]


def _sessions_from(store: Store, path: Path) -> dict[str, set[str]]:
    """For each session id in the file, the ids that imports of this path gave it."""
    given, plain = defaultdict(set), key_of(path, None)
    with store.database.read() as connection:
        for key, raw in connection.execute(select(*bookmarks.c["key", "bookmark"])):
            names = loads(raw).get("sessions", {})
            if key == plain or any(key == key_of(path, name) for own, name in names.items() if name != own):
                for own, name in names.items():
                    given[own].add(name)
    return given
