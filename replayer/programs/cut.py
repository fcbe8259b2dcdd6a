"""Which recorded history a request shows, and what it adds to it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ledger.codec import Json
from ledger.context import HISTORIES, History, Log, View, build_view, context_of, path
from ledger.errors import BadInput
from ledger.events import Event
from ledger.importers.source import Cursor, Record, open_source
from replayer.request import Request, RequestOrigin
from replayer.sealed import without_reasoning


class CannotResume(BadInput):
    """Its message is the reason."""


@dataclass(frozen=True)
class Cut:
    log: Log
    at: int
    history: History

    @cached_property
    def view(self) -> View:
        return build_view(self.log, self.at, self.history)

    @cached_property
    def messages(self) -> list[Json]:
        return context_of(self.log, self.view, self.at).messages

    @cached_property
    def path(self) -> list[Event]:
        return path(self.log, self.at)

    @cached_property
    def undone(self) -> set[str]:
        """The records of the compactions and edits that this history leaves out."""
        if self.history == "compacted":
            return set()
        compactions = [event.seq for event in self.path if event.type == "compaction"]
        since = compactions[-1] if compactions and self.history == "before" else 0
        return {record_of(e) for e in self.path if e.type in ("compaction", "edit") and e.seq >= since}

    def require(self, held: set[str]) -> None:
        """Refuse a transcript that lacks part of the history."""
        whole = held.intersection(event.id for event in self.log.between(1, self.at))
        if lost := next((i for i in self.view.items.values() if record_of(i.event) not in whole), None):
            raise CannotResume(f"its transcript has no record that ends with event {lost.seq}")


def record_of(event: Event) -> str:
    """The id of the transcript's record that gave an event. Its last event is `ID`, and any others `ID:…`."""
    return event.id.partition(":")[0]


def histories(origin: RequestOrigin) -> list[Cut]:
    return [Cut(origin.log, origin.at, history) for history in HISTORIES]


def cut_for(request: Request, cuts: list[Cut]) -> tuple[Cut, list[Json]]:
    """The history that the request starts with, and the messages after it: a question, say."""
    plain = [without_reasoning(message) for message in request.messages]
    fitting = [cut for cut in cuts if plain[: len(cut.messages)] == cut.messages]
    if not fitting:
        raise CannotResume("it keeps its own system prompt and the recorded history; leave out --system")
    cut = max(fitting, key=lambda each: len(each.messages))
    if not request.messages or request.messages[-1]["role"] == "assistant":
        raise CannotResume("nothing awaits an answer there; give --ask, or one of `turnledger points`")
    return cut, plain[len(cut.messages) :]


def read_records(file: Path) -> list[Json]:
    """Damaged lines are passed over, as the importer has reported them."""
    with open_source(file) as source:
        found = source.records(Cursor(), lambda value: "type" in value)
        return [record.value for _, record in found if isinstance(record, Record)]
