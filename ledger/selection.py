"""Select sessions by label, agent, model and date, and group them by the same."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from typing import Any

from ledger.errors import BadInput
from ledger.lineage import as_text, labels_of
from ledger.store import SessionInfo, Store
from ledger.store.profiles import Profile, profiles

HELP = {
    "label": "Only sessions with this KEY=VALUE. Several values of one key are alternatives.",
    "agent": "Only this agent's sessions.",
    "agent_model": "Only sessions that used this model.",
    "since": "Only sessions last active since then: a span such as 7d, or a date.",
    "until": "Only sessions last active before then.",
}

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_SPAN = re.compile(r"(\d{1,4})\s*(m|min|minutes?|h|hours?|d|days?|w|weeks?)", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"^(\d{4})[-/.] ?(\d{1,2})[-/.] ?(\d{1,2})\.?")

GroupKey = tuple[str | None, ...]
"""A value for each name in `by`. None where the session has none."""


def moment(text: str, flag: str = "--since") -> datetime:
    """A span back from now, such as 7d, a date, or a week such as 2026-W09. Without a zone, it is local."""
    if span := _SPAN.fullmatch(text.strip()):
        return datetime.now(UTC) - timedelta(**{_UNITS[span[2][0].lower()]: int(span[1])})
    spelled = _YEAR_FIRST.sub(lambda day: f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}", text.strip().upper())
    try:
        return datetime.fromisoformat(spelled).astimezone(UTC)
    except (ValueError, OverflowError):
        raise BadInput(
            f"{flag} {text[:40]!r}: write a span such as 12h, 7d or 2w, or a date as 2026-03-01"
        ) from None


def label_list(given: Any) -> list[str]:
    """`KEY=VALUE` texts, from one of them, a mapping, or a list of either."""
    found: list[str] = []
    for each in given if isinstance(given, list | tuple | set) else [] if given is None else [given]:
        if isinstance(each, Mapping):
            found += [f"{key}={value}" for key, value in labels_of(each).items()]
        elif isinstance(each, str) and each.partition("=")[0].strip():
            found.append(each)
        else:
            raise BadInput("write a label as KEY=VALUE, such as version=2")
    return found


@dataclass(frozen=True)
class Filter:
    """All of its parts must hold. A label without `=` asks only that the session has it."""

    labels: Sequence[str] = ()
    agent: str | None = None
    agent_model: str | None = None
    since: str | None = None
    until: str | None = None

    def __bool__(self) -> bool:
        return bool(self.labels) or any(value is not None for value in [*vars(self).values()][1:])

    def select(
        self, store: Store, names: Collection[str] | None = None, after: str = "", by: Sequence[str] = ()
    ) -> Iterator[Profile]:
        """Among the named sessions or all, in the order of their ids, with what it takes to group `by`."""
        wanted = defaultdict[str, set[str | None]](set)
        for label in label_list(list(self.labels)):
            key, equals, value = as_text(label).partition("=")
            wanted[key.strip()].add(value.strip() if equals else None)
        first, end = _bound(self.since, "--since") or "", _bound(self.until, "--until")
        agent, model = (name and as_text(name) for name in (self.agent, self.agent_model))
        return (
            each
            for each in profiles(store.database, names, after, model is not None or "model" in by)
            if first <= each.date
            and (end is None or each.date < end)
            and agent in (None, each.lineage.agent)
            and model in (None, *each.models)
            and all(_has(each.lineage.labels.get(key), values) for key, values in wanted.items())
        )

    def sessions(self, store: Store, after: str = "", limit: int | None = None) -> list[SessionInfo]:
        if not self:
            return store.sessions(after, limit)
        return [store.session(each.id) for each in islice(self.select(store, after=after), limit)]


def group_key(session: Profile, by: Sequence[str]) -> GroupKey:
    return tuple(_value(session, name) for name in by)


def in_order(key: GroupKey) -> list[Any]:
    """Sorts version 9 before version 10, and sessions without a value last."""
    return [(value is None, re.sub(r"\d+", lambda n: n[0].zfill(20), value or ""), value) for value in key]


def _value(session: Profile, name: str) -> str | None:
    match name:
        case "agent":
            return session.lineage.agent
        case "model":
            return ", ".join(session.models) or None
        case "week":
            year, week, _ = date.fromisoformat(session.date[:10]).isocalendar()
            return f"{year}-W{week:02}"
    return session.lineage.labels.get(name)


def _has(value: str | None, wanted: set[str | None]) -> bool:
    return value is not None and (None in wanted or value in wanted)


def _bound(text: str | None, flag: str) -> str | None:
    """As a session's date is written."""
    if text is None:
        return None
    return moment(text, flag).replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"
