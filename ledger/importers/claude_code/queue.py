"""Text typed while the agent works. Some versions record it only as it enters and leaves the queue."""

from dataclasses import dataclass, field
from typing import Any, Literal

from ledger.events import text_of
from ledger.importers.claude_code.content import RUNTIME_TEXT
from ledger.importers.reader import fingerprint
from ledger.importers.source import Record

MAX_QUEUED = 100


@dataclass
class Queued:
    offset: int
    words: int
    """The fingerprint of its text."""
    is_prompt: bool
    """Prompts join the turn with the next tool results. Commands and notices wait for its end."""
    state: Literal["waiting", "removed", "overdue"] = "waiting"
    """`removed` for the model, on record; or `overdue`, since the moment for that has passed."""


@dataclass
class Queue:
    items: list[Queued] = field(default_factory=list)
    dequeued: bool = False
    """Whether the next prompt comes out of the queue."""
    assumed: list[int] = field(default_factory=list)
    """Overdue texts that were written in this turn. A record of their own may still follow."""

    def read(self, record: Record) -> None:
        operation, said = record.value.get("operation"), text_of(record.value.get("content"))
        if operation == "enqueue" and said:
            is_prompt = not said.startswith(("/", *RUNTIME_TEXT))
            self.items = [*self.items[-MAX_QUEUED:], Queued(record.offset, _words(said), is_prompt)]
        elif operation == "popAll":  # The user took the text back to edit it.
            self.items = []
        elif operation == "dequeue":  # The text starts a turn, and so gets a record of its own.
            self.items, self.dequeued = self.items[1:], True
        elif operation == "remove":
            for item in self.items:
                if item.state != "removed" and (not said or item.words == _words(said)):
                    item.state = "removed"
                    break

    def moment_passed(self) -> None:
        for item in self.items:
            if item.is_prompt and item.state == "waiting":
                item.state = "overdue"

    def take_due(self) -> list[int]:
        """The offsets of the texts that the model was sent, and that no other record has repeated."""
        due = [item for item in self.items if item.state != "waiting"]
        self.items = [item for item in self.items if item.state == "waiting"]
        self.assumed = [*self.assumed[-MAX_QUEUED:], *(item.words for item in due if item.state == "overdue")]
        return [item.offset for item in due]

    def repeated(self, content: Any) -> bool:
        """Another record holds this text, so the queue's copy goes. True if that copy is already written."""
        if not (self.items or self.assumed):
            return False
        words = _words(text_of(content))
        if found := next((item for item in self.items if item.words == words), None):
            self.items.remove(found)
        elif words in self.assumed:
            self.assumed.remove(words)
            return True
        return False

    def turn_began(self) -> None:
        if not self.dequeued:  # A prompt goes past the queue only when that is empty.
            self.moment_passed()
        self.dequeued, self.assumed = False, []


def _words(said: str) -> int:
    return fingerprint(said.strip())
