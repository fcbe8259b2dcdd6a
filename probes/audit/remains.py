"""What is left after each compaction."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ledger.context import Log, View, path
from ledger.context.fold import fold
from ledger.events import Event, text_of
from probes.language import Text


@dataclass
class Remains:
    compaction: Event
    view: View
    restated: list[Event]
    """The messages that put something back before the model next spoke."""

    @cached_property
    def summaries(self) -> list[str]:
        """The texts that this compaction wrote."""
        items = self.view.items.values()
        written = (item for item in items if item.event is self.compaction and item.type == "message")
        return [text_of(item.data["content"]) for item in written]

    @cached_property
    def others(self) -> list[str]:
        """The system prompt and the other messages that the model can still read."""
        items = (item for item in self.view.items.values() if item.event is not self.compaction)
        contents = [item.data["content"] for item in items if item.type == "message" and not item.hidden]
        restated = (event.data["content"] for event in self.restated)
        return [
            text_of(content) for content in (self.view.setting("system"), *contents, *restated) if content
        ]

    @cached_property
    def opaque(self) -> bool:
        return any(item.type == "opaque" for item in self.view.items.values())

    @cached_property
    def intact(self) -> set[int]:
        """The seqs of the events that were kept as they were."""
        return {item.seq for item in self.view.items.values() if item.part is None and item.edit is None}

    @cached_property
    def text(self) -> Text:
        return Text(self.summaries, self.others)


def branches(log: Log, seq: int | None = None) -> Iterator[tuple[list[Event], set[int]]]:
    """Paths that between them hold every compaction, or the one at `seq`, each with those that it adds."""
    events = log.between(1, log.last)
    waiting = {event.seq for event in events if event.type == "compaction" and seq in (None, event.seq)}
    while waiting:
        last = max(waiting)
        on_path = path(log, last)
        found = waiting.intersection(event.seq for event in on_path)
        waiting -= found
        yield on_path, found


def stretches(log: Log, on_path: Iterable[Event]) -> Iterator[tuple[list[Event], Remains]]:
    """For each compaction on a path: the events since the one before, and what it left."""
    view, since = View(), list[Event]()
    for event in on_path:
        if event.type != "compaction":
            since.append(event)
            continue
        view = fold(view.copy(), [*since, event], log)
        yield since, Remains(event, view, list(restatements(log, event)))
        since = []


def restatements(log: Log, compaction: Event) -> Iterator[Event]:
    for seq in range(compaction.seq + 1, log.last + 1):
        event = log.by_seq([seq])[seq]
        if event.from_model or event.type in ("compaction", "rewind"):
            return
        if event.kind == "message" and event.data.get("restores") == compaction.id:
            yield event
