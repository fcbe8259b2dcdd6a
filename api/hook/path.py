"""The part of a session's path that the guard reads: all that the person typed, and the latest work."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from api.hook.payload import Payload
from ledger.codec import load_or_error
from ledger.context import Log
from ledger.context.log import rewind_target
from ledger.errors import NotFound
from ledger.events import Event
from ledger.importers import read_sessions
from ledger.importers.bookmarks import key_of, load_bookmark
from ledger.importers.claude_code.content import entries_of
from ledger.store import Store
from ledger.store.log import to_event
from ledger.wiring import Wiring

MAX_UNSAVED_BYTES = 32 * 1024 * 1024
"""A transcript that could not be saved is read into memory, up to this size."""
TAIL_BYTES = 2 * 1024 * 1024
RECENT_EVENTS = 5000
"""These are read whole, for answers and failures, so that a long session takes little longer."""


def path_so_far(payload: Payload, saved: bool) -> list[Event]:
    transcript = payload.transcript
    on_disk = transcript.is_file()
    if on_disk and not saved and transcript.stat().st_size <= MAX_UNSAVED_BYTES:
        logs = {log.session: log for log in read_sessions(transcript)}
        session = _main_session(payload, logs)
        return _on_path(logs[session], logs[session].events, transcript) if session else []
    with Wiring().store as store:
        bookmark = load_bookmark(store.database, key_of(transcript, None))
        session = _main_session(payload, bookmark.sessions.values() if bookmark else ()) or payload.session
        with suppress(NotFound), store.log(session) as log:
            return _on_path(log, _candidates(store, log), transcript if on_disk else None)
    return []


def _candidates(store: Store, log: Log) -> Iterator[Event]:
    """Nearly all messages are the model's. The importer marks the person's, so only those are parsed."""
    session, older = log.session, max(0, log.last - RECENT_EVENTS)
    for row in store.rows(session, types=("message", "approval", "compaction", "rewind")) if older else ():
        if row.seq > older:
            break
        if row.type != "message" or b'"human"' in (row.data or b""):
            yield to_event(session, row.seq, row.id, row.type, row.data, row.time, row.received)
    yield from store.events(session, older, log.last - older)


def _main_session(payload: Payload, in_file: Iterable[str]) -> str | None:
    """A conversation that goes on under a new id stays in the session in which it began."""
    sessions = [session for session in in_file if ".agent-" not in session]
    return payload.session if payload.session in sessions else next(reversed(sessions), None)


def _on_path(log: Log, events: Iterable[Event], transcript: Path | None) -> list[Event]:
    backwards, at = [], None
    for event in reversed(list(events)):
        if at is not None and event.seq > at:
            continue
        if event.type == "rewind":
            at = rewind_target(log, event)
        else:
            backwards.append(event)
    unanswered = _unanswered(log, transcript) if transcript else ()
    return [*reversed(backwards), *unanswered]


def _unanswered(log: Log, transcript: Path) -> Iterator[Event]:
    """The importer holds a prompt back until it is sent, and that very prompt may set off the compaction."""
    with transcript.open("rb") as file:
        file.seek(max(0, file.seek(0, 2) - TAIL_BYTES))
        lines = file.read().split(b"\n")
    records = []
    for record in map(load_or_error, reversed(lines)):
        match record:
            case {"isSidechain": True}:
                continue
            case {"type": "assistant"}:
                break
            case {"type": "user", "uuid": str(), "message": {"content": str() | list()}}:
                records.append(record)
            case {"type": "attachment", "uuid": str(), "attachment": {"type": "queued_command"}}:
                records.append(record)
    stored = log.by_id([record["uuid"] for record in records])
    for seq, record in enumerate(reversed(records), log.last + 1):
        for kind, data in () if record["uuid"] in stored else entries_of(record):
            if (event := Event(log.session, seq, record["uuid"], kind, data)).from_human:
                yield event
