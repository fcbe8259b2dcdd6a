"""Tell the user where an imported export and this ledger disagree."""

import shlex
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sqlalchemy import select

from ledger.codec import Json
from ledger.store import Store
from ledger.store.database import KEYS_PER_QUERY
from ledger.store.erase import ranges_of
from ledger.store.rows import events

Line = tuple[int, Json]
"""A line's number, and its event."""


class ExportComparison:
    """Compares the stored lines of one export with the ledger, a batch at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._diverged: dict[str, int] = {}
        self._readable: dict[str, list[int]] = defaultdict(list)

    def add(self, lines: Iterable[Line]) -> None:
        by_session = defaultdict(list)
        for line, event in lines:
            by_session[event["session"]].append((line, event))
        for session, own in by_session.items():
            # A hash covers all before it, so once one differs, the rest do.
            if session not in self._diverged and self._differs(own[-1]):
                self._diverged[session] = own[bisect_left(own, True, key=self._differs)][0]
            if erased := [event["id"] for _, event in own if event.get("erased") is True]:
                self._readable[session] += self._not_erased(session, erased)

    def warnings(self) -> Iterator[str]:
        for session, line in self._diverged.items():
            yield (
                f"from line {line}, session {session!r} has other hashes here than in the file. Either the "
                "file was changed after its export, or this ledger already had other events of the session. "
                "`verify` vouches only for what was stored here"
            )
        for session, seqs in self._readable.items():
            if seqs:
                runs = " ".join(f"{a}" if a == z else f"{a}-{z}" for a, z in ranges_of(seqs))
                yield (
                    f"{len(seqs):,} event(s) are erased in the file and still readable here. To erase them: "
                    f"turnledger erase {shlex.quote(session)} --seq {runs} --yes"
                )

    def _differs(self, line: Line) -> bool:
        event = line[1]
        query = select(events.c.hash).where(events.c.session == event["session"], events.c.id == event["id"])
        with self._store.database.read() as connection:
            return bool(connection.scalars(query).one().hex() != event["hash"])

    def _not_erased(self, session: str, ids: list[str]) -> Iterator[int]:
        query = select(events.c.seq).where(events.c.session == session, events.c.salt.is_not(None))
        with self._store.database.read() as connection:
            for start in range(0, len(ids), KEYS_PER_QUERY):
                yield from connection.scalars(
                    query.where(events.c.id.in_(ids[start : start + KEYS_PER_QUERY]))
                )
