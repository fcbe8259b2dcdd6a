"""A file's events, with no database."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ledger.codec import Json
from ledger.context import MemoryLog
from ledger.errors import BadInput
from ledger.events import Event
from ledger.importers.formats import reader_for
from ledger.importers.reader import WRONG_SHAPE, Reader
from ledger.importers.source import Cursor, Source, open_source
from ledger.store import Rejection
from ledger.store.log import to_event
from ledger.tracking.expansion import expand
from ledger.tracking.tracker import Tracker
from ledger.validation import Draft, validate_exported


def read_events(
    source: Source, reader: Reader | None, position: Cursor
) -> Iterator[tuple[int, Json | BadInput]]:
    """Each event or fault from `position` on, with the number of the line that settled it."""
    for line, record in source.records(position, reader.recognises if reader else lambda _: False):
        if isinstance(record, BadInput):
            yield line, record
        elif reader:
            try:
                for event in reader.read(record):
                    yield line, event
            except BadInput as error:
                yield line, error
            except WRONG_SHAPE as error:
                cause = f"it has no {error}" if isinstance(error, KeyError) else "a field has the wrong type"
                yield line, BadInput(f"not a {reader.format} record: {cause[:100]}")
    for event in reader.end() if reader else ():
        yield max(position.line - 1, 1), event


def rejection(source: Source, line: int, reason: object) -> Rejection:
    file = shown(source.path)
    if source.is_array:
        return Rejection(file=file, index=line - 1, reason=str(reason))
    return Rejection(file=file, line=line, reason=str(reason))


def read_sessions(path: Path, on_rejected: Callable[[Rejection], None] = lambda _: None) -> list[MemoryLog]:
    """The sessions of one file in memory, numbered as an import into an empty ledger would number them."""
    sessions: dict[str, dict[str, Event]] = {}
    trackers: dict[str, Tracker] = {}

    def tracker(session: str) -> Tracker:
        if session not in trackers:
            trackers[session] = Tracker(session, sessions.get(session, {}).values())
        return trackers[session]

    def expanded(draft: Draft) -> list[Draft]:
        return (
            expand(tracker, draft).drafts
            if draft.type == "model_call" or draft.session in trackers
            else [draft]
        )

    try:
        with open_source(path) as source:
            for line, event in read_events(source, reader_for(source), Cursor()):
                try:
                    for draft in expanded(validate_exported(event)):
                        events, id = sessions.setdefault(draft.session, {}), str(draft.id)
                        if id not in events:
                            events[id] = to_event(
                                draft.session, len(events) + 1, id, draft.type, draft.payload, draft.time, ""
                            )
                except BadInput as error:
                    on_rejected(rejection(source, line, error))
    except (BadInput, OSError) as error:
        raise unreadable(path, error) from None
    return [MemoryLog(events.values()) for events in sessions.values()]


def shown(path: Path) -> str:
    """A path as JSON can hold it, though its bytes are no UTF-8."""
    return str(path).encode(errors="replace").decode()


def unreadable(path: Path, error: BadInput | OSError) -> BadInput:
    """The error again, with the file's name."""
    if isinstance(error, OSError):
        return BadInput(f"cannot read {path}: {error.strerror}")
    return type(error)(f"cannot read {path}: {error}")
