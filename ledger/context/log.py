"""What the fold needs to know of a session, wherever its events are kept."""

from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

from ledger.codec import Json
from ledger.events import Event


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


class MemoryLog:
    """A whole session in a list, from seq 1. It has no snapshots, so a context is folded from the start."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self._by_id: dict[str, Event] = {}
        for event in events:
            self._keep(event)

    def add(self, type: str, data: Json, id: str | None = None) -> Event:
        """Append an event that exists only here, such as a trial compaction."""
        seq = self.last + 1
        self._keep(Event(self.session, seq, id or f"memory-{seq}", type, data))
        return self.events[-1]

    def _keep(self, event: Event) -> None:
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
        return 0
