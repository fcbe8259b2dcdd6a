"""A session's messages in NATS. JetStream gives up a file only when every message in it is stored."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from api.broker import broker, broker_destination, broker_status, keep_writing, local_folder, uses_broker
from ledger.errors import Unavailable
from ledger.store.rejects import spellings
from ledger.wiring import Wiring

DRAIN_SECONDS = 20.0
START_BYTES = 64
"""They hold the sequence number and time of a file's first message."""


def drain(wiring: Wiring, session: str) -> list[str]:
    """Let the local NATS hand over what it has of the session. Returns, in words, what it still has."""
    folder = local_folder(wiring)
    files = dict(_files_naming(folder, session))

    def is_held() -> bool:
        return any(_start_of(file) == start for file, start in files.items())

    if files and wiring.settings.nats is None and uses_broker(wiring):
        with suppress(Unavailable), _served(wiring):
            deadline = time.monotonic() + DRAIN_SECONDS
            while is_held() and time.monotonic() < deadline:
                time.sleep(0.05)
    if is_held():
        return [
            f"{folder} holds messages of the session until `turnledger serve` has emptied the stream. "
            "Run the same erasure again then."
        ]
    return _backlog(wiring) if wiring.settings.nats is not None else []


def _backlog(wiring: Wiring) -> list[str]:
    """Of a NATS that somebody else runs, whose files are out of reach."""
    status = broker_status(wiring)
    if status.state == "down" or status.messages:
        return [f"NATS at {status.url} may hold messages of the session until its stream has emptied."]
    return []


@contextmanager
def _served(wiring: Wiring) -> Iterator[None]:
    """Where no `serve` runs the local NATS and its writer, run them for a moment."""
    if broker_destination(wiring):
        yield
        return
    stop = threading.Event()
    writing = threading.Thread(target=keep_writing, args=(wiring, stop), daemon=True)
    with broker(wiring):
        writing.start()
        try:
            yield
        finally:
            stop.set()
            writing.join()


def _files_naming(folder: Path, session: str) -> Iterator[tuple[Path, bytes]]:
    for file in folder.glob("jetstream/*/streams/*/msgs/*.blk"):
        with suppress(FileNotFoundError):
            content = file.read_bytes()
            if any(spelling in content for spelling in spellings(session)):
                yield file, content[:START_BYTES]


def _start_of(file: Path) -> bytes:
    with suppress(FileNotFoundError), file.open("rb") as opened:
        return opened.read(START_BYTES)
    return b""
