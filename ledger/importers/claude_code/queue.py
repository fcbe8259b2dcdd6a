"""Text typed while the agent works. Some versions record it only as it enters and leaves the queue."""

from dataclasses import dataclass, field
from typing import Any

from ledger.events import text_of
from ledger.importers.claude_code.content import RUNTIME_TEXT
from ledger.importers.index import fingerprint
from ledger.importers.source import Record

MAX_QUEUED = 100


@dataclass
class Queued:
    offset: int
    words: int
    """The fingerprint of its text."""
    is_prompt: bool
    """Prompts join the turn with the next tool results. Commands and notices wait for its end."""
    due: bool = False


@dataclass
class Queue:
    items: list[Queued] = field(default_factory=list)

    def read(self, record: Record) -> None:
        operation, said = record.value.get("operation"), text_of(record.value.get("content"))
        if operation == "enqueue" and said:
            is_prompt = not said.startswith(("/", *RUNTIME_TEXT))
            self.items = [*self.items[-MAX_QUEUED:], Queued(record.offset, _words(said), is_prompt)]
        elif operation == "popAll":  # The user took the text back to edit it.
            self.items = []
        elif operation == "dequeue" and self.items:
            del self.items[0]  # It starts a turn, and so gets a record of its own.
        elif operation == "remove":
            for item in self.items:
                if not item.due and (not said or item.words == _words(said)):
                    item.due = True
                    break

    def results_came(self) -> None:
        for item in self.items:
            if item.is_prompt and not item.due:
                item.due = True

    def take_due(self) -> list[int]:
        """The offsets of the texts that the next response saw, and that no other record has repeated."""
        due = [item.offset for item in self.items if item.due]
        self.items = [item for item in self.items if not item.due]
        return due

    def repeated(self, content: Any) -> None:
        """Another record holds this text, so the queue's copy is not needed."""
        if self.items:
            words = _words(text_of(content))
            if found := next((item for item in self.items if item.words == words), None):
                self.items.remove(found)


def _words(said: str) -> int:
    return fingerprint(said.strip())
