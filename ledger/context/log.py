"""A session's events, wherever they are kept, and the path to a point: those that no rewind undid."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Protocol

from ledger.codec import Json
from ledger.events import Event
from ledger.lineage import Lineage


class Log(Protocol):
    @property
    def session(self) -> str: ...

    @property
    def last(self) -> int:
        """The seq of the latest event."""

    def between(self, first: int, last: int) -> Sequence[Event]:
        """The events from `first` to `last`, both included."""

    def by_seq(self, seqs: Collection[int]) -> dict[int, Event]: ...

    def by_id(self, ids: Collection[str]) -> dict[str, Event]: ...

    def snapshot_seq(self, at: int) -> int:
        """The seq of the latest snapshot up to `at`, or 0."""

    def snapshot(self, seq: int, side: str) -> Json:
        """The frozen view `before` or `after` the compaction at `seq`."""

    def gaps(self, at: int) -> int:
        """How many events are known not to have arrived before this point."""


def known_lineage(log: Log) -> Lineage | None:
    """A log from the store has one, since the store can look up its parent."""
    return getattr(log, "lineage", None)


class MemoryLog:
    """A whole session in a list, from seq 1. It has no snapshots, so a context is folded from the start."""

    lineage: Lineage | None = None

    def __init__(self, events: Iterable[Event] = (), gaps: Callable[[int], int] | None = None) -> None:
        self._gaps = gaps
        self.events: list[Event] = []
        self._by_id: dict[str, Event] = {}
        for event in events:
            self.append(event)

    def add(self, type: str, data: Json, id: str | None = None) -> Event:
        """Append an event that exists only here, such as a trial compaction."""
        seq = self.last + 1
        self.append(Event(self.session, seq, id or f"memory-{seq}", type, data))
        return self.events[-1]

    def append(self, event: Event) -> None:
        self.events.append(event)
        self._by_id[event.id] = event

    @property
    def session(self) -> str:
        return self.events[0].session if self.events else ""

    @property
    def last(self) -> int:
        return len(self.events)

    def between(self, first: int, last: int) -> Sequence[Event]:
        return self.events[max(first - 1, 0) : last]

    def by_seq(self, seqs: Collection[int]) -> dict[int, Event]:
        return {seq: self.events[seq - 1] for seq in seqs if 0 < seq <= self.last}

    def by_id(self, ids: Collection[str]) -> dict[str, Event]:
        return {id: self._by_id[id] for id in ids if id in self._by_id}

    def snapshot_seq(self, at: int) -> int:
        return 0

    def snapshot(self, seq: int, side: str) -> Json:
        raise LookupError(seq)

    def gaps(self, at: int) -> int:
        return self._gaps(at) if self._gaps else 0


def path(log: Log, at: int | None = None) -> list[Event]:
    """The whole path, oldest first. The rewinds that shaped it are on it."""
    return path_from_snapshot(log, log.last if at is None else at, snapshots=False)[1]


def path_from_snapshot(log: Log, at: int, *, snapshots: bool = True) -> tuple[int, list[Event]]:
    """The seq of the latest snapshot on the path (or 0), and the path after it."""
    backwards: list[Event] = []
    loaded: Sequence[Event] = ()
    start = at + 1  # `loaded` holds the events after this seq.
    while True:
        if at < start:
            start = log.snapshot_seq(at) if snapshots else 0
            loaded = log.between(start + 1, at)
        if at == start:
            return start, backwards[::-1]
        event = loaded[at - start - 1]
        backwards.append(event)
        target = rewind_target(log, event) if event.kind == "rewind" else None
        at = at - 1 if target is None else target


def rewind_target(log: Log, rewind: Event) -> int | None:
    """The seq that a rewind goes back to: 0 for the start, None if it names no earlier event."""
    to = rewind.as_rewind["to"]
    if to is None:
        return 0
    target = log.by_id([to]).get(to)
    return target.seq if target and target.seq < rewind.seq else None
