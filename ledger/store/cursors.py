"""How far the monitor has come in each session, and which sessions are ahead of it."""

import time
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from sqlalchemy import Connection, Select, exists, func, select
from sqlmodel import Field

from ledger.clock import now
from ledger.store.rows import sessions, snapshots
from ledger.store.sessions import Head, SessionInfo
from ledger.store.store import Store
from ledger.store.tables import Base

Reader = Literal["checks", "audits", "judges"]

PASS_CPU_SECONDS = 1
COMMIT_SECONDS, LOOK_BACK_SECONDS = 1, 60
"""Passes overlap by the first. Now and then one looks further back, for slow commits and clocks."""
SWEEP_SECONDS = 300
GIVEN_UP = 2**62
"""The cursor of a session that cannot be checked. Each new look would run into the same event."""


class CursorRow(Base, table=True):
    """It holds no text, and must outlive an erasure, or the erased alerts would come back."""

    __tablename__ = "cursors"

    id: str = Field(primary_key=True)
    """The session."""
    task: str = Field(primary_key=True)
    seq: int


cursors = CursorRow.__table__


class Cursors:
    """One task's cursors. It finds the sessions that are ahead of them without reading an event."""

    def __init__(self, store: Store, task: Reader, page: int = 50, every: bool = False) -> None:
        """Without `every`, only sessions that have constraints are checked."""
        self._store, self._task, self._page, self._every = store, task, page, every
        self._since, self._swept = "", time.monotonic()
        self._looked_back = self._swept
        self.cut_short = False
        """Whether the last pass left sessions for the next."""

    def pages(self) -> Iterator[list[tuple[SessionInfo, int]]]:
        """One pass over those sessions, each with its cursor. A session recurs until that catches up."""
        if time.monotonic() - self._swept > SWEEP_SECONDS:  # For a very slow commit, or a very wrong clock.
            self._since, self._swept = "", time.monotonic()
        elif time.monotonic() - self._looked_back > LOOK_BACK_SECONDS / 2:
            self._since, self._looked_back = min(self._since, now(-LOOK_BACK_SECONDS)), time.monotonic()
        since, query = now(-COMMIT_SECONDS), self._behind()
        # The newest first, and in short passes, so that what is live does not wait for an old backlog.
        recent = query.where(sessions.c.updated >= self._since).order_by(sessions.c.updated.desc())
        with self._store.database.read() as connection:
            names = list(connection.scalars(recent.with_only_columns(sessions.c.id)))
        began, self.cut_short = time.thread_time(), False
        for start in range(0, len(names), self._page):
            if time.thread_time() - began > PASS_CPU_SECONDS:
                self.cut_short = True
                return
            with self._store.database.read() as connection:
                rows = connection.execute(
                    query.where(sessions.c.id.in_(names[start : start + self._page]))
                ).all()
            since = min([since, *(row.updated for row in rows)])
            yield [(Head.from_row(row[:-1]).info(), row.cursor) for row in rows]
        self._since = since

    def advance(self, connection: Connection, seqs: Mapping[str, int]) -> None:
        insert = self._store.database.insert(cursors)
        upsert = insert.on_conflict_do_update(
            index_elements=["id", "task"],
            set_={"seq": insert.excluded.seq},
            where=cursors.c.seq < insert.excluded.seq,
        )
        if seqs:
            connection.execute(
                upsert, [{"id": id, "task": self._task, "seq": seq} for id, seq in seqs.items()]
            )

    def of(self, session: str) -> int:
        with self._store.database.read() as connection:
            return connection.scalar(select(cursors.c.seq).filter_by(id=session, task=self._task)) or 0

    def count_behind(self) -> int:
        with self._store.database.read() as connection:
            return connection.scalar(self._behind().with_only_columns(func.count())) or 0

    def _behind(self) -> Select[Any]:
        """The rows of the sessions that the task has not caught up with, each with its cursor."""
        cursor = func.coalesce(cursors.c.seq, 0)
        query = select(sessions, cursor.label("cursor")).select_from(
            sessions.outerjoin(cursors, (cursors.c.id == sessions.c.id) & (cursors.c.task == self._task))
        )
        if self._task == "audits":
            return query.where(exists().where(snapshots.c.session == sessions.c.id, snapshots.c.seq > cursor))
        constrained = self._store.database.contains(sessions.c.counts, b'"constraint"')
        return query.where(sessions.c.events > cursor, *([] if self._every else [constrained]))
