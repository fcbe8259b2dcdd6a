"""The ledger's own JSON Lines: an export, or events that a program wrote."""

from dataclasses import dataclass

from ledger.codec import Json
from ledger.events import EVENT_TYPES
from ledger.importers.reader import Events, Reader, fingerprint
from ledger.importers.source import Record


@dataclass
class Native(Reader):
    format = "events"

    chain: int = 0
    """A digest of the events so far that had no id."""

    @staticmethod
    def recognises(value: Json) -> bool:
        if "session" in value:
            return "type" in value or "data" in value
        return value.get("type") in EVENT_TYPES and "data" in value

    def read(self, record: Record) -> Events:
        if record.value.get("id") is not None:
            yield record.value
            return
        # The same file gives the same ids again, while an event that it repeats stays two events.
        self.chain = fingerprint([self.chain, record.value])
        yield record.value | {"id": f"{self.chain:016x}"}
