"""What the monitor found. Each alert is stored once, however often it is found."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, Index, Row, func, select
from sqlmodel import Field

from ledger.clock import now
from ledger.codec import Json, dumps, loads
from ledger.errors import LedgerError, NotFound, Unavailable
from ledger.responses import Response, responses
from ledger.store import Store
from ledger.store.erase import any_erased
from ledger.store.tables import SERIAL, Base

logger = logging.getLogger("turnledger")
Kind = Literal["violation", "depth", "tokens", "loss", "possible_loss", "probe", "decision", "unchecked"]
Delivery = Literal["pending", "delivered", "abandoned"]

NEAR_EVENTS = 25


class AlertRow(Base, table=True):
    __tablename__ = "alerts"
    __table_args__ = (
        Index("alerts_kind", "kind", "historic"),
        Index("alerts_rule", "kind", "rule", "agent", "historic"),
    )

    id: int = Field(primary_key=True, sa_type=SERIAL)
    key: str = Field(unique=True)
    session: str = Field(index=True)
    kind: str
    historic: bool
    created: str
    delivery: str | None = Field(index=True)
    attempts: int
    due: str
    finding: bytes
    """Its `AlertContent` as JSON."""
    rule: str | None
    agent: str | None
    """Like `rule`, a label for the metrics."""


alerts = AlertRow.__table__


class AlertContent(BaseModel):
    kind: Kind
    session: str
    """Empty in an alert about the rules file."""
    seq: int
    """The first event of the response, or the compaction."""
    message: str
    rule: str | None = None
    job: str | None = None
    """The job whose result has the evidence."""
    detail: Json = {}
    historic: bool = False
    """Whether it was found in old history. The webhook does not hear of it."""
    agent: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    """Of the response's model call or, for a compaction, of the next one."""


class Alert(AlertContent):
    id: int
    created: str
    delivery: Delivery | None
    """To the webhook. Null where it is not to be sent."""

    @property
    def place(self) -> str:
        return f"{self.session} #{self.seq}" if self.session else "the server"


class NewAlert(NamedTuple):
    finding: AlertContent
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


def newest_alerts(
    store: Store, before: int | None, limit: int, kinds: Collection[str] = (), session: str | None = None
) -> list[Alert]:
    query = select(alerts).order_by(alerts.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(alerts.c.id < before)
    if kinds:
        query = query.where(alerts.c.kind.in_(kinds))
    if session is not None:
        query = query.where(alerts.c.session == store.session(session).id)
    with store.database.read() as connection:
        return [to_alert(row) for row in connection.execute(query)]


def latest_alert(store: Store) -> int:
    with store.database.read() as connection:
        return connection.scalar(select(func.max(alerts.c.id))) or 0


def add_alerts(
    store: Store, connection: Connection, drafts: Sequence[NewAlert], sent: Collection[str]
) -> None:
    """Store the new ones in the caller's transaction. Those of the `sent` kinds wait for the webhook."""
    if not drafts:
        return
    if not store.database.file:
        # Readers resume after an id, so ids must become visible in order. This blocks no reader.
        connection.exec_driver_sql("LOCK TABLE alerts IN EXCLUSIVE MODE")
    # An erasure can come between reading an event and quoting it.
    kept = (each for each in drafts if not any_erased(connection, each.finding.session, [*each.quoted]))
    if rows := [_row(draft, sent) for draft in kept]:
        connection.execute(store.database.insert(alerts).on_conflict_do_nothing(index_elements=["key"]), rows)


def to_alert(row: Row[Any]) -> Alert:
    return Alert(**loads(row.finding), id=row.id, created=row.created, delivery=row.delivery)


def _row(draft: NewAlert, sent: Collection[str]) -> dict[str, Any]:
    finding, created = draft.finding, now()
    return {
        **finding.model_dump(include={"session", "kind", "historic"}),
        **{name: (getattr(finding, name) or "").replace("\0", "")[:200] for name in ("rule", "agent")},
        "key": sha256(dumps([finding.kind, *draft.key])).hexdigest()[:32],
        "created": created,
        "delivery": "pending" if finding.kind in sent and not finding.historic else None,
        "attempts": 0,
        "due": created,
        "finding": finding.model_dump_json().encode(),
    }


def response_at(store: Store, session: str, seq: int) -> Response | None:
    """The response that has this event, or else the next, if it is near."""
    with suppress(NotFound):
        near = responses(store.events(session, max(seq - NEAR_EVENTS, 0), 2 * NEAR_EVENTS))
        return next((each for each in near if each.events[-1].seq >= seq), None)
    return None


def add_origin(store: Store, finding: AlertContent) -> None:
    """Give it the session's agent, and the span to look at."""
    with suppress(NotFound):
        finding.agent = store.lineage(store.session(finding.session)).agent
    if (response := response_at(store, finding.session, finding.seq)) and response.span:
        finding.trace_id, finding.span_id = response.span


def unchecked(
    session: str,
    seq: int,
    what: str,
    why: Exception | str,
    key: tuple[str | int, ...],
    job: str | None = None,
) -> NewAlert:
    """Says what the monitor could not do, so that the absence of alerts can be trusted."""
    if not isinstance(why, LedgerError | str):
        logger.error("the monitor failed on session %r", session, exc_info=why)
        why = "an internal error; the server's log has it"
    message = f"{what}: {str(why).rstrip('.')}."
    return NewAlert(
        AlertContent(kind="unchecked", session=session, seq=seq, message=message, job=job), (session, *key)
    )


def is_outage(error: Exception) -> bool:
    """Whether the database failed, so that a retry can help. A damaged session's error has no cause."""
    return isinstance(error, Unavailable) and error.__cause__ is not None
