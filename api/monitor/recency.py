"""Tell what is happening now from history that was imported."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pydantic import TypeAdapter

from ledger.clock import now
from ledger.events import Event
from ledger.store import SessionInfo

RECENT = timedelta(hours=1)
OUTAGE = timedelta(days=1)
"""How late a recorded event is still news, after the server or the broker was down."""

_TIME = TypeAdapter(datetime)


def is_historic(info: SessionInfo, event: Event) -> bool:
    if info.importer:
        return event.time is None or _age(event.time) > RECENT
    return _age(event.time or event.received or now()) > OUTAGE


def is_live(info: SessionInfo, events: Sequence[Event], compaction: Event) -> bool:
    """Whether the compaction may start paid work. Without its own time it could be of any age."""
    if compaction.time is None and (info.importer or _came_in_bulk(events, compaction)):
        return False
    return is_recent(info, compaction)


def is_recent(info: SessionInfo, event: Event) -> bool:
    return not is_historic(info, event) and _age(event.time or event.received or now()) <= RECENT


def is_quiet(info: SessionInfo, seconds: float) -> bool:
    return info.updated <= now(-seconds)


def _came_in_bulk(events: Sequence[Event], compaction: Event) -> bool:
    """A running agent waits for its model, so one batch rarely has responses on both sides."""
    seqs = [event.seq for event in events if event.from_model and event.received == compaction.received]
    return bool(seqs) and seqs[0] < compaction.seq < seqs[-1]


def _age(time: str) -> timedelta:
    moment = _TIME.validate_python(time)
    return datetime.now(UTC) - (moment if moment.tzinfo else moment.replace(tzinfo=UTC))
