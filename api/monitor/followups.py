"""The probes and replays that follow compactions, and how far each has come."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import BigInteger, Column, Connection, Table, Text, update

from api.monitor.settings import Run
from ledger.clock import now
from ledger.store import Store
from ledger.store.tables import metadata

State = Literal["waiting", "ready", "running", "done", "skipped", "failed"]

followups = Table(
    "followups",
    metadata,
    Column("session", Text, primary_key=True),
    Column("compaction", BigInteger, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("state", Text),
    Column("created", Text),
    Column("seen", BigInteger),
    Column("due", Text),
    Column("at", BigInteger),
    Column("account", Text),
    Column("job", Text),
    Column("outcome", Text),
)


class Followup(BaseModel):
    session: str
    compaction: int
    kind: Run
    state: State = "ready"
    """A replay is `waiting` until the session has a response worth replaying."""
    created: str = Field(default_factory=now)
    at: int | None = None
    """The replay's branch point."""
    job: str | None = None
    outcome: str | None = None
    """The verdict, or why there is none."""


def add_followups(store: Store, connection: Connection, new: Sequence[Followup]) -> None:
    if rows := [each.model_dump() | {"seen": 0, "due": each.created} for each in new]:
        connection.execute(store.database.insert(followups).on_conflict_do_nothing(), rows)


def change(connection: Connection, followup: Followup, **values: object) -> bool:
    """False if it has left the state that the caller saw, as after a takeover by another replica."""
    known = followup.model_dump(include={"session", "compaction", "kind", "state"})
    return bool(connection.execute(update(followups).filter_by(**known).values(values)).rowcount)
