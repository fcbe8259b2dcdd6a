"""The probes and replays that follow compactions, and how far the monitor has come in a session."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection, Text, select, update
from sqlmodel import Field

from api.monitor.settings import Run
from ledger.clock import now
from ledger.store import Store
from ledger.store.cursors import GIVEN_UP, Cursors
from ledger.store.tables import Base

State = Literal["waiting", "ready", "running", "done", "skipped", "failed"]


class Followup(Base, table=True):
    __tablename__ = "followups"

    session: str = Field(primary_key=True)
    compaction: int = Field(primary_key=True)
    kind: Run = Field(primary_key=True, sa_type=Text)
    state: State = Field(default="ready", index=True, sa_type=Text)
    """A replay is `waiting` until the session has a response worth replaying."""
    created: str = Field(default_factory=now)
    seen: int = Field(default=0, exclude=True)
    """A waiting one is looked at again when the session has more events than this, or when it is `due`."""
    due: str = Field(default_factory=now, exclude=True)
    at: int | None = None
    """The replay's branch point."""
    account: str | None = Field(default=None, exclude=True)
    job: str | None = None
    outcome: str | None = None
    """The verdict, or why there is none."""


followups = Followup.__table__


def add_followups(store: Store, connection: Connection, new: Sequence[Followup]) -> None:
    if rows := [each.model_dump() | {"due": each.created} for each in new]:
        connection.execute(store.database.insert(followups).on_conflict_do_nothing(), rows)


def change(connection: Connection, followup: Followup, **values: object) -> bool:
    """False if it has left the state that the caller saw, as after a takeover by another replica."""
    known = followup.model_dump(include={"session", "compaction", "kind", "state"})
    return bool(connection.execute(update(followups).filter_by(**known).values(values)).rowcount)


class Monitoring(BaseModel):
    session: str
    events: int
    checked: int | None
    """The seq up to which it is checked. Null if it has no rules, or they cannot be checked."""
    compactions: int
    audited: int
    """How many of them the monitor has dealt with."""
    followups: list[Followup]


def monitoring(store: Store, session: str) -> Monitoring:
    info = store.session(session)
    checked, audited = Cursors(store, "checks").of(info.id), Cursors(store, "audits").of(info.id)
    query = select(followups).filter_by(session=info.id).order_by(followups.c.compaction, followups.c.kind)
    with store.database.read() as connection:
        runs = Followup.fetch(connection, query)
    return Monitoring(
        session=info.id,
        events=info.events,
        checked=checked if (checked or "constraint" in info.counts) and checked != GIVEN_UP else None,
        compactions=info.counts.get("compaction", 0),
        audited=sum(snapshot.seq <= audited for snapshot in store.snapshots(info.id)),
        followups=runs,
    )
