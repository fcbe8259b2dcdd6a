"""A side fork, such as `/btw`, copies no history. Its file names the last record that it inherits."""

from contextlib import suppress

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.importers.reader import WRONG_SHAPE, Reader, text
from ledger.importers.source import Cursor, Record, open_source

LOOK_AHEAD = 50
"""A prompt gets its event only from a later record."""


def inherited(reference: Record, reader: Reader) -> list[Json] | None:
    """The parent's events up to the fork, or None if they cannot be found. `reader` is a new one."""
    parent, last = reference.value.get("parentSessionId"), text(reference.value.get("parentLastUuid"))
    # The parent's file is found from this one's place: a path inside a transcript is never trusted.
    folder = next((each for each in reference.source.path.absolute().parents if each.name == parent), None)
    if not (folder and last and (file := folder.with_name(f"{folder.name}.jsonl")).is_file()):
        return None
    events, length, passed = list[Json](), None, 0
    with suppress(BadInput, OSError), open_source(file) as source:
        for _, record in source.records(Cursor(), reader.recognises):
            if not isinstance(record, Record):
                continue
            with suppress(BadInput, *WRONG_SHAPE):  # The import of that file reports it.
                for event in reader.read(record):
                    if event["session"] == parent and event["type"] != "session":
                        events.append(event)
                        if event["id"] == last:
                            return events
            if length is None and record.value.get("uuid") == last:
                length = len(events)
            elif length is not None and (passed := passed + 1) > LOOK_AHEAD:
                break
    return None if length is None else events[:length]
