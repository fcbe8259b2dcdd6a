"""What the monitor found. Each alert is stored once, however often it is found."""

from collections.abc import Collection, Sequence
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Integer,
    LargeBinary,
    Row,
    Table,
    Text,
    func,
    select,
)

from ledger.clock import now
from ledger.codec import Json, dumps, loads
from ledger.store import Store
from ledger.store.log import KEYS_PER_QUERY
from ledger.store.tables import events, metadata

Kind = Literal["violation", "depth", "tokens", "loss", "possible_loss", "probe", "decision", "unchecked"]
Delivery = Literal["pending", "delivered", "abandoned"]

alerts = Table(
    "alerts",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("key", Text),
    Column("session", Text),
    Column("kind", Text),
    Column("historic", Boolean),
    Column("created", Text),
    Column("delivery", Text),
    Column("attempts", BigInteger),
    Column("due", Text),
    Column("finding", LargeBinary),
)


class Finding(BaseModel):
    kind: Kind
    session: str
    seq: int
    """The first event of the response, or the compaction."""
    message: str
    rule: str | None = None
    job: str | None = None
    """The job whose result has the evidence."""
    detail: Json = {}
    historic: bool = False
    """Whether it was found in old history. The webhook does not hear of it."""


class Alert(Finding):
    id: int
    created: str
    delivery: Delivery | None
    """To the webhook. Null where it is not to be sent."""


class Draft(NamedTuple):
    finding: Finding
    key: tuple[str | int, ...]
    """Two findings of a kind with the same key are one alert."""
    quoted: Collection[int] = ()
    """The seqs of the events whose text it holds."""


def list_alerts(
    store: Store,
    session: str | None = None,
    kinds: Collection[str] = (),
    after: int = 0,
    limit: int | None = None,
) -> list[Alert]:
    """In the order in which they were raised."""
    query = select(alerts).where(alerts.c.id > after).order_by(alerts.c.id).limit(limit)
    if session is not None:
        query = query.where(alerts.c.session == store.session(session).id)
    if kinds:
        query = query.where(alerts.c.kind.in_(kinds))
    with store.database.read() as connection:
        return [to_alert(row) for row in connection.execute(query)]


def newest_alerts(store: Store, before: int | None, limit: int) -> list[Alert]:
    query = select(alerts).order_by(alerts.c.id.desc()).limit(limit)
    with store.database.read() as connection:
        rows = connection.execute(query if before is None else query.where(alerts.c.id < before))
        return [to_alert(row) for row in rows]


def latest_alert(store: Store) -> int:
    with store.database.read() as connection:
        return connection.scalar(select(func.max(alerts.c.id))) or 0


def add_alerts(store: Store, connection: Connection, drafts: Sequence[Draft], sent: Collection[str]) -> None:
    """Store the new ones in the caller's transaction. Those of the `sent` kinds wait for the webhook."""
    if not drafts:
        return
    if not store.database.file:
        # Readers resume after an id, so ids must become visible in order. This blocks no reader.
        connection.exec_driver_sql("LOCK TABLE alerts IN EXCLUSIVE MODE")
    if rows := [_row(draft, sent) for draft in drafts if not _was_erased(connection, draft)]:
        connection.execute(store.database.insert(alerts).on_conflict_do_nothing(index_elements=["key"]), rows)


def to_alert(row: Row[Any]) -> Alert:
    return Alert(**loads(row.finding), id=row.id, created=row.created, delivery=row.delivery)


def _row(draft: Draft, sent: Collection[str]) -> dict[str, Any]:
    finding, created = draft.finding, now()
    return {
        **finding.model_dump(include={"session", "kind", "historic"}),
        "key": sha256(dumps([finding.kind, *draft.key])).hexdigest()[:32],
        "created": created,
        "delivery": "pending" if finding.kind in sent and not finding.historic else None,
        "attempts": 0,
        "due": created,
        "finding": finding.model_dump_json().encode(),
    }


def _was_erased(connection: Connection, draft: Draft) -> bool:
    """An erasure can come between reading an event and quoting it."""
    seqs = list(draft.quoted)
    erased = select(events.c.seq).filter_by(session=draft.finding.session, data=None)
    return any(
        connection.scalar(erased.where(events.c.seq.in_(seqs[start : start + KEYS_PER_QUERY])))
        for start in range(0, len(seqs), KEYS_PER_QUERY)
    )
