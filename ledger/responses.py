"""Responses: the events that one model call produced, and the branch point before each."""

from array import array
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from pydantic import BaseModel

from ledger.events import Event, text_of

ResponseKey = str | int
"""A response's `response_id` or, without one, the seq of its first event."""

NO_EFFECT = frozenset({"session", "approval", "constraint", "decision", "other"})
OPEN_RESPONSES = 1000
"""A response rarely gets another event once this many have begun after it."""


class Grouper:
    """Tells which response each event belongs to. Feed it every event, in order."""

    def __init__(self) -> None:
        self._run: int | None = None

    def key(self, event: Event) -> ResponseKey | None:
        if event.type in NO_EFFECT:
            return None
        if not event.from_model:
            self._run = None
        elif response_id := event.as_message.get("response_id"):
            self._run = None
            return str(response_id)
        elif self._run is None:
            self._run = event.seq
        return self._run


@dataclass(slots=True)
class Response:
    events: list[Event] = field(default_factory=list)

    @property
    def seq(self) -> int:
        return self.events[0].seq

    @property
    def at(self) -> int:
        """The branch point at which the model made this response."""
        return self.seq - 1

    @property
    def id(self) -> str | None:
        return self.events[0].as_message.get("response_id")

    @property
    def span(self) -> tuple[str, str] | None:
        """The trace id and the span id of its model call, if they were recorded."""
        first = self.events[0].as_message
        trace, span = first.get("trace_id"), first.get("span_id")
        return (trace, span) if isinstance(trace, str) and isinstance(span, str) else None

    @property
    def status(self) -> str | None:
        for event in self.events:
            if status := event.as_message.get("status"):
                return str(status)
        return None

    @property
    def text(self) -> str:
        texts = [text_of(event.as_message["content"]) for event in self.events if event.type == "message"]
        return "\n".join(filter(None, texts))

    @property
    def calls(self) -> list[Event]:
        return [event for event in self.events if event.type == "tool_call"]


def responses(events: Iterable[Event]) -> list[Response]:
    """Every response among consecutive events, in the order of their first events."""
    grouper = Grouper()
    found: dict[ResponseKey, Response] = {}
    for event in events:
        if (key := grouper.key(event)) is not None:
            found.setdefault(key, Response()).events.append(event)
    return list(found.values())


class Point(BaseModel):
    at: int
    response_id: str | None
    compactions: int
    """How many compactions lie on the path to this point."""
    calls: list[str]
    """The tools that the recorded response called."""


def points(events: Iterable[Event]) -> Iterator[Point]:
    """The branch point of each response that has no status, from all of a session's events."""
    return iter(list(_points(events, lambda _: True, lambda _: True)))


def stream_points(read: Callable[[], Iterable[Event]]) -> Iterator[Point]:
    """The same, reading the events twice so as to keep only a few bytes for each response."""
    grouper, recent, seen, targets = Grouper(), OrderedDict[ResponseKey, None](), array("q"), set()
    for event in read():
        if event.kind == "rewind":
            targets.add(event.as_rewind["to"])
        if (key := grouper.key(event)) is not None and key not in recent:
            recent[key] = None
            seen.append(hash(key))
            if len(recent) > OPEN_RESPONSES:
                recent.popitem(last=False)
    resumed = {first for first, second in pairwise(sorted(seen)) if first == second}
    return _points(read(), targets.__contains__, lambda key: hash(key) in resumed)


def _points(
    events: Iterable[Event], is_target: Callable[[str], bool], may_resume: Callable[[ResponseKey], bool]
) -> Iterator[Point]:
    grouper = Grouper()
    found = OrderedDict[ResponseKey, Point]()
    abnormal: set[ResponseKey] = set()
    compactions, compactions_after = 0, dict[str, int]()
    for event in events:
        if event.type == "compaction":
            compactions += 1
        elif event.kind == "rewind":
            target = event.as_rewind["to"]
            compactions = 0 if target is None else compactions_after.get(target, compactions)
        if is_target(event.id):
            compactions_after[event.id] = compactions
        if (key := grouper.key(event)) is None:
            continue
        if key not in found:
            response_id = key if isinstance(key, str) else None
            found[key] = Point(at=event.seq - 1, response_id=response_id, compactions=compactions, calls=[])
        if event.type == "tool_call":
            found[key].calls.append(event.as_call["name"])
        if event.as_message.get("status"):
            abnormal.add(key)
        if len(found) > OPEN_RESPONSES and not may_resume(oldest := next(iter(found))):
            point = found.pop(oldest)
            yield from () if oldest in abnormal else (point,)
    yield from (point for key, point in found.items() if key not in abnormal)
