"""A stretch of a session, arranged for reading: each response with its calls, results and approvals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from api.web.excerpts import Shown, show
from ledger.responses import Grouper, ResponseKey, responses
from ledger.store import Store
from ledger.store.browse import holes, later_results

WINDOW = 100
MARGIN = 20
"""How far a window may grow at each end, so that it does not part a call from its result."""
MAX_DRAWN = 1000
"""How many events an open timeline grows to."""

Sought = Mapping[int, Sequence[str]]
"""By seq, the terms of the search that led to an event."""


@dataclass(slots=True)
class Step:
    """One event of an entry. A call comes with its approvals and its result."""

    event: Shown
    approvals: list[Shown] = field(default_factory=list)
    result: Shown | None = None
    result_at: int | None = None
    """The seq of a result that is not in the window."""


@dataclass(slots=True)
class TimelineEntry:
    kind: str
    """`response`, or the kind of its events."""
    steps: list[Step] = field(default_factory=list)
    missing: int = 0
    """How many events never arrived just before or within it."""

    @property
    def first(self) -> Shown:
        return self.steps[0].event

    @property
    def events(self) -> list[Shown]:
        events = (event for step in self.steps for event in (step.event, *step.approvals, step.result))
        return [event for event in events if event]

    @property
    def seqs(self) -> list[int]:
        return [event.seq for event in self.events]

    @property
    def status(self) -> str | None:
        return next(filter(None, (step.event.fields.get("status") for step in self.steps)), None)


@dataclass(slots=True)
class Window:
    first: int
    last: int
    entries: list[TimelineEntry]
    settled: int = 0
    """The browser has the entries that end by this seq, and needs only their ids."""


Keyed = tuple[Shown, ResponseKey | None]


def read_window(
    store: Store, session: str, end: int, first: int | None = None, sought: Sought | None = None
) -> Window:
    """About `WINDOW` events from `first`, or else the latest. None comes after `end`."""
    first = max(min(end, end - WINDOW + 1 if first is None else first), 1)
    last = min(first + WINDOW - 1, end)
    events = _read(store, session, max(first - MARGIN, 1), min(last + MARGIN, end), sought)
    while first - 1 in events and _continues(events[first - 1], events[first]):
        first -= 1
    while last + 1 in events and _continues(events[last], events[last + 1]):
        last += 1
    return Window(first, last, _entries(store, session, [events[seq] for seq in range(first, last + 1)]))


def grow_window(
    store: Store, session: str, end: int, first: int, drawn: int, reading: int, sought: Sought | None = None
) -> Window:
    """An open timeline, which has the events `first` to `drawn`, with those that came since.

    All are arranged anew, so that a late result joins its call and no event is drawn twice. A full
    timeline gives up its start, but only what is well before the event that the person is `reading`.
    """
    start = min(reading - WINDOW, end - MAX_DRAWN // 2)
    if end - first >= MAX_DRAWN and start >= first + WINDOW:
        first, drawn = read_window(store, session, end, start).first, 0
    first = max(min(first, end), 1)
    last = min(first + MAX_DRAWN - 1, end)
    events = _read(store, session, first, last, sought)
    # The latest entries can change without an event of their own, as when a subagent starts.
    return Window(first, last, _entries(store, session, list(events.values())), drawn - WINDOW)


def response_after(store: Store, session: str, at: int) -> TimelineEntry | None:
    """The response that was recorded at this branch point, if it is one."""
    entries = _entries(store, session, list(_read(store, session, max(at, 1), at + 2 * MARGIN).values()))
    return next((entry for entry in entries if entry.kind == "response" and entry.first.seq == at + 1), None)


def neighbours(store: Store, session: str, at: int) -> tuple[int | None, int | None]:
    """The branch points before and after `at`, where they are within a window of it."""
    start = max(at - WINDOW, 0)
    nearby = responses(store.events(session, start, at - start + WINDOW))
    # A response at the very start of the stretch may have begun before it.
    found = [each.at for each in nearby if not each.status and (each.at > start or not start)]
    return max((each for each in found if each < at), default=None), next(
        (each for each in found if each > at), None
    )


def _read(
    store: Store, session: str, first: int, last: int, sought: Sought | None = None
) -> dict[int, Keyed]:
    grouper, terms = Grouper(), sought or {}
    events = store.events(session, first - 1, last - first + 1)
    return {event.seq: (show(event, terms.get(event.seq, ())), grouper.key(event)) for event in events}


def _entries(store: Store, session: str, events: Sequence[Keyed]) -> list[TimelineEntry]:
    """Arranged, and with what they need from the rest of the session."""
    entries, missing = _arrange(events), holes(store.database, session)
    for entry in entries:
        entry.missing = sum(missing[seq] for seq in entry.seqs)
    with store.log(session) as log:
        named = log.by_id({id for event, _ in events for id in event.refers_to})
    for event, _ in events:
        event.refers_to = {id: named[id].seq if id in named else None for id in event.refers_to}
    calls = (step for entry in entries for step in entry.steps if step.event.kind == "tool_call")
    if waiting := {step.event.fields["call_id"]: step for step in calls if not step.result}:
        found = later_results(store.database, session, events[-1][0].seq, list(waiting)[-WINDOW:])
        for id, step in waiting.items():
            step.result_at = found.get(id)
    return entries


def _continues(previous: Keyed, following: Keyed) -> bool:
    event, response = following
    same_response = response is not None and response == previous[1]
    return same_response or event.kind in ("tool_result", "approval", "other")


def _arrange(events: Iterable[Keyed]) -> list[TimelineEntry]:
    entries: list[TimelineEntry] = []
    by_response: dict[ResponseKey, TimelineEntry] = {}
    waiting: dict[str | None, list[Step]] = defaultdict(list)
    latest: dict[str | None, Step] = {}
    for event, response in events:
        step, call_id = Step(event), event.fields.get("call_id")
        if response is not None:
            if response not in by_response:
                by_response[response] = TimelineEntry("response")
                entries.append(by_response[response])
            by_response[response].steps.append(step)
            if event.kind == "tool_call":
                waiting[call_id].append(step)
                latest[call_id] = step
        elif event.kind == "tool_result" and waiting[call_id]:
            waiting[call_id].pop().result = event
        elif event.kind == "approval" and call_id is not None and call_id in latest:
            latest[call_id].approvals.append(event)
        elif event.kind in ("other", "erased") and entries and entries[-1].kind == event.kind:
            entries[-1].steps.append(step)
        else:
            entries.append(TimelineEntry(event.kind, [step]))
    return entries
