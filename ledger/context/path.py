"""The path to a point: the events that led there, without those that a rewind undid."""

from collections.abc import Sequence

from ledger.context.log import Log
from ledger.events import Event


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
