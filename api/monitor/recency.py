"""Tell what is happening now from history that was imported."""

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


def is_recent(info: SessionInfo, event: Event) -> bool:
    """Whether it may start paid work. An imported event without its own time could be of any age."""
    time = event.time or (None if info.importer else event.received)
    return time is not None and _age(time) <= RECENT


def is_quiet(info: SessionInfo, seconds: float) -> bool:
    return info.updated <= now(-seconds)


def _age(time: str) -> timedelta:
    moment = _TIME.validate_python(time)
    return datetime.now(UTC) - (moment if moment.tzinfo else moment.replace(tzinfo=UTC))
