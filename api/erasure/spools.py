"""A session's events in this user's spools."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from api.waiting import Spools
from ledger.codec import Json, dumps, load_or_error
from ledger.store.erase import erased_ids
from ledger.store.rejects import keep_events
from ledger.wiring import Wiring


def take_in(wiring: Wiring, session: str) -> None:
    """Deliver what waits for this ledger, so that it is erased on record and leaves no gap."""
    spools = Spools(wiring)
    for spool in spools.all:
        for file in filter(spools.is_ours, spool.files()):
            if lines := [line for line in _lines(file, session) if not _is_damaged(line)]:
                events = [_event_of(session, line) for line in lines]
                refused = wiring.store.append(events, keep_failed=False).rejected
                keep_events(
                    wiring.store.database, ((events[each.index or 0], each.reason) for each in refused)
                )
                spool.remove_lines(file, set(lines).__contains__)


def clear(wiring: Wiring, session: str) -> list[str]:
    """Drop the copies of erased events, and the refused ones. Returns, in words, what had to stay."""
    spools, remains = Spools(wiring), []
    for spool in spools.all:
        refused = spool.refused()
        for file in (*spool.files(), *refused):
            if not any(_lines(file, session)):
                continue
            if not spools.is_ours(file):
                remains.append(
                    f"{spool.folder} holds events of a session with this id for {spool.name}, which may be "
                    "another ledger. If it is this one, run `turnledger spool --send` and erase again."
                )
            elif file in refused:
                spool.remove_lines(file, partial(_names, session))
            else:
                spool.remove_lines(
                    file, partial(_is_erased, session, erased_ids(wiring.store.database, session))
                )
        if any(any(_lines(journal, session)) for journal in spool.journals()):
            remains.append(
                f"A running agent holds events of the session in {spool.folder}. Erase again after it."
            )
    return list(dict.fromkeys(remains))


def _lines(file: Path, session: str) -> Iterator[bytes]:
    with suppress(FileNotFoundError):  # It has just been delivered.
        yield from filter(partial(_names, session), file.read_bytes().splitlines())


def _names(session: str, line: bytes) -> bool:
    """Also true of a damaged line."""
    return b'"session":' + dumps(session) in line and bool(_event_of(session, line) or _is_damaged(line))


def _is_damaged(line: bytes) -> bool:
    return not isinstance(load_or_error(line), dict)


def _is_erased(session: str, ids: set[str], line: bytes) -> bool:
    return _names(session, line) and (_is_damaged(line) or str(_event_of(session, line).get("id")) in ids)


def _event_of(session: str, line: bytes) -> Json:
    """Empty for another session's line."""
    event = load_or_error(line)
    return event if isinstance(event, dict) and event.get("session") == session else {}
