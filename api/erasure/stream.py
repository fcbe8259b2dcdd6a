"""A session's messages in NATS. JetStream gives up a file only when every message in it is stored."""

import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path

from api.broker import broker_status, uses_broker
from api.waiting import storing
from ledger.errors import Unavailable
from ledger.store.rejects import spellings
from ledger.stream import folders
from ledger.wiring import Wiring

DRAIN_SECONDS = 20.0
START_BYTES = 64
"""They hold the sequence number and time of a file's first message."""


def drain(wiring: Wiring, session: str) -> list[str]:
    """Let the local NATS hand over what it has of the session. Returns, in words, what may be left."""
    store, remains = wiring.store, []
    own, is_local = folders.folder_of(store), wiring.settings.nats is None and uses_broker(wiring)
    for folder in folders.known_folders(store):
        owner = folders.owner_of(folder)
        # The folder of another copy is left to `serve`: this database may be only a backup.
        is_own = folder == own and owner in (None, store.identity[:2])
        may_be_ours = owner is None or owner[0] == store.identity.ledger
        if may_be_ours and _still_holds(wiring, folder, session, wait=is_own and is_local):
            remains.append(
                f"{folder} holds messages of the session until `turnledger serve` has emptied the stream. "
                "Run the same erasure again then."
            )
    return remains + (_in_another_server(wiring) if wiring.settings.nats is not None else [])


def _still_holds(wiring: Wiring, folder: Path, session: str, *, wait: bool) -> bool:
    files = dict(_files_naming(folder, session))

    def is_held() -> bool:
        return any(_start_of(file) == start for file, start in files.items())

    if files and wait:
        with suppress(Unavailable), nullcontext() if folders.in_use(folder) else storing(wiring, folder):
            deadline = time.monotonic() + DRAIN_SECONDS
            while is_held() and time.monotonic() < deadline:
                time.sleep(0.05)
    return is_held()


def _in_another_server(wiring: Wiring) -> list[str]:
    """Of a NATS that somebody else runs, whose files are out of reach."""
    status, remains = broker_status(wiring), []
    if status.state == "down" or status.messages or status.objects:
        remains.append(
            f"NATS at {status.url} may hold messages of the session until its stream has emptied. "
            "Run the same erasure again then."
        )
    if status.replicas > 1:
        remains.append(
            f"The NATS cluster at {status.url} may keep the text in its Raft logs until it compacts them, "
            "at a time of its own choosing."
        )
    return remains


def _files_naming(folder: Path, session: str) -> Iterator[tuple[Path, bytes]]:
    for file in folders.message_files(folder):
        with suppress(FileNotFoundError):
            content = file.read_bytes()
            if any(spelling in content for spelling in spellings(session)):
                yield file, content[:START_BYTES]


def _start_of(file: Path) -> bytes:
    with suppress(FileNotFoundError), file.open("rb") as opened:
        return opened.read(START_BYTES)
    return b""
