"""Store the model calls among some spans, each after those that started before it.

A call that shows that it comes next is stored at once. Any other waits in the database for a moment, in
case an earlier one is on its way. Both happen under the session's lock, so any replica may take any span.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import zstandard
from sqlalchemy import Connection, delete, insert, select

from ledger.clock import now
from ledger.codec import dumps, loads
from ledger.errors import BadInput, TooLarge, Unavailable
from ledger.events import MAX_BATCH_EVENTS
from ledger.store import Receipt, Store
from ledger.store.append import append_within, salted
from ledger.store.calls import StoredTrackers
from ledger.store.rows import sessions
from ledger.store.sessions import lock_heads
from ledger.traces.calls import SpanCall, WithoutContent, read_span
from ledger.traces.content import CUT_COUNT, CUT_VALUE
from ledger.traces.otlp import Span
from ledger.traces.tables import count_faults, waiting, waiting_sessions
from ledger.tracking.expansion import expand_call, is_ready
from ledger.validation import Draft

WAIT_SECONDS = 3.0
SESSIONS_AT_ONCE = 100
"""For one transaction, so that other writers get their turn."""

logger = logging.getLogger("turnledger")


@dataclass
class SpanReceipt:
    calls: int = 0
    refused: list[str] = field(default_factory=list)
    """A reason for each span."""
    faults: Counter[str] = field(default_factory=Counter)


class _Queued(NamedTuple):
    due: str
    span: SpanCall


def receive_spans(store: Store, spans: Iterable[Span | BadInput]) -> SpanReceipt:
    """Once this returns, each call that was not refused is in the database. Sending one again is harmless."""
    receipt, arrived = SpanReceipt(), defaultdict[str, list[SpanCall]](list)
    for number, span in enumerate(spans):
        if number == MAX_BATCH_EVENTS:
            raise TooLarge(f"a request holds at most {MAX_BATCH_EVENTS:,} spans; send fewer at once")
        try:
            if isinstance(span, BadInput):
                raise span
            if (found := read_span(span)) and found.call.request:
                arrived[found.session].append(found)
                receipt.calls += 1
                if CUT_VALUE in found.call.request.missing:
                    receipt.faults[CUT_VALUE] += 1
                if span.dropped_attributes:
                    receipt.faults[CUT_COUNT] += 1
        except WithoutContent as error:
            receipt.faults[error.source] += 1
        except BadInput as error:
            receipt.refused.append(str(error))
    receipt.refused += _store_all(store, arrived, now())
    if receipt.faults:
        count_faults(store.database, receipt.faults)
    return receipt


def store_overdue(store: Store) -> None:
    """Store the calls that have waited long enough."""
    moment = now()
    _store_all(store, {session: [] for session in waiting_sessions(store.database, moment)}, moment)


def store_waiting(store: Store, session: str) -> None:
    """Store all of a session's calls now, as an erasure needs."""
    if session in waiting_sessions(store.database):
        _store_all(store, {session: []}, "9999")


def _store_all(store: Store, arrived: Mapping[str, list[SpanCall]], moment: str) -> list[str]:
    names, refused = sorted(arrived), []
    for start in range(0, len(names), SESSIONS_AT_ONCE):
        some = {session: arrived[session] for session in names[start : start + SESSIONS_AT_ONCE]}
        try:
            refused += _store(store, some, moment)
        except Unavailable:
            raise
        except Exception:
            logger.exception("could not store some spans together, so each is tried alone")
            for session, calls in some.items():
                refused += _store_singly(store, session, calls)
    return refused


def _store(store: Store, arrived: Mapping[str, list[SpanCall]], moment: str) -> list[str]:
    database, drafts, refused = store.database, list[Draft](), list[str]()
    with database.write() as connection:
        trackers = StoredTrackers(database, connection, lock_heads(database, connection, arrived))
        held, due = defaultdict(list), now(WAIT_SECONDS)
        for row in connection.execute(
            select(*waiting.c["session", "id", "due", "first"]).where(waiting.c.session.in_(arrived))
        ):
            held[row.session].append(row)
        for session, calls in arrived.items():
            queue = [_Queued(due, each) for each in calls]
            earliest = min((each.time for each in calls), default="9999")
            if any(row.due <= moment or earliest <= row.first for row in held[session]):
                queue = [*_take(connection, session), *queue]
            elif held[session]:  # These come after calls that wait, which need not be unpacked to know that.
                _hold(connection, queue)
                continue
            queue.sort(key=lambda each: each.span.order)
            # A call that is overdue takes along all that started before it.
            overdue = max((at for at, each in enumerate(queue) if each.due <= moment), default=-1)
            for at, (_, (_, id, time, call)) in enumerate(queue):
                if trackers(session).mirror.has(id):
                    continue
                if at > overdue and not is_ready(trackers, session, call):
                    _hold(connection, queue[at:])
                    break
                events, reasons = expand_call(trackers, session, id, time, call)
                drafts += events
                refused += reasons[:1]
        trackers.keep(drafts)
        stored = (
            append_within(
                database,
                connection,
                salted([*enumerate(drafts)]),
                None,
                look_up=False,
                folded=trackers.folded,
            )
            if drafts
            else Receipt()
        )
        if unused := [
            name for name, head in trackers.heads.items() if not head.events and name not in stored.sessions
        ]:
            connection.execute(delete(sessions).where(sessions.c.id.in_(unused)))  # Made only to be locked.
    stored.compared = sum(span.order[1] for calls in arrived.values() for span in calls)
    for listener in store.on_append:
        listener(stored)
    return refused


def _store_singly(store: Store, session: str, calls: list[SpanCall]) -> list[str]:
    """`append` sets aside, among the rejects, a call that the ledger fails on."""
    with store.database.read() as connection:
        rows = connection.execute(select(waiting).filter_by(session=session)).all()
    queue = sorted(
        [*(span for row in rows for span in _unpacked(row.calls)), *calls], key=lambda span: span.order
    )
    receipt = store.append(span.event() for span in queue)
    with store.database.write() as connection:
        connection.execute(delete(waiting).where(waiting.c.id.in_([row.id for row in rows])))
    return [each.reason for each in receipt.rejected]


def _take(connection: Connection, session: str) -> list[_Queued]:
    rows = connection.execute(
        delete(waiting).filter_by(session=session).returning(*waiting.c["due", "calls"])
    )
    return [_Queued(due, span) for due, packed in rows.all() for span in _unpacked(packed)]


def _hold(connection: Connection, queue: list[_Queued]) -> None:
    for due, alike in groupby(sorted(queue, key=lambda each: each.due), key=lambda each: each.due):
        spans = [each.span for each in alike]
        packed = zstandard.compress(b"\n".join(dumps(span.event()) for span in spans))
        first = min(span.time for span in spans)
        connection.execute(
            insert(waiting), {"session": spans[0].session, "due": due, "first": first, "calls": packed}
        )


def _unpacked(packed: bytes) -> Iterator[SpanCall]:
    return (SpanCall.from_event(loads(line)) for line in zstandard.decompress(packed).split(b"\n"))
