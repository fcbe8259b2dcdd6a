"""Events that wait on disk for one destination. All of a user's processes share it, so any can empty it.

It is a folder of numbered JSON Lines files. Each appears whole or not at all, and goes once it is delivered.
"""

import logging
import math
import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

import orjson
from filelock import FileLock, Timeout

from ledger.codec import Json, dumps, load_or_error
from ledger.delivery.transport import Line
from ledger.destination import Destination
from ledger.stream.names import shard_of

FILE_BYTES = 1024 * 1024
SMALL_BYTES = 64 * 1024
LOCK_SECONDS = 10
TURN_SECONDS = 1
NAME_FILE = "destination"

logger = logging.getLogger("turnledger")


class Spool:
    def __init__(self, destination: Destination) -> None:
        self._name = destination.name
        self._limit = destination.spool_bytes
        address = self._name.replace("://localhost:", "://127.0.0.1:")
        self.folder = destination.spool / sha256(address.encode()).hexdigest()[:16]

    def files(self) -> list[Path]:
        return files_in(self.folder)

    def add(self, events: Sequence[bytes], *, bounded: bool = True) -> Iterator[int]:
        """Write as many of the events as fit, from the first. It yields how many each synced file took."""
        self._create()
        with self._lock("write"):
            files = self.files()
            room = self._limit - sum(file.stat().st_size for file in files) if bounded else math.inf
            number, content = self._last_if_small(files)
            taken = 0
            for event in events:
                if (room := room - len(event) - 1) < 0:
                    break
                content += event + b"\n"
                taken += 1
                if len(content) >= FILE_BYTES:
                    self._write(number, content)
                    yield taken
                    number, content, taken = number + 1, bytearray(), 0
            if taken:
                self._write(number, content)
                yield taken

    def drain(self, send: Callable[[list[Line]], None]) -> int:
        """Send what is here now, oldest first, and return how many events that was."""
        sent = 0
        for file in self.files():
            with self._turn(), suppress(FileNotFoundError):  # Another process has delivered it.
                content = file.read_bytes()
                lines = list(_lines(file, content))
                send(lines)
                sent += len(lines)
                with self._lock("write"):
                    if file.read_bytes() == content:  # If it has grown, the next drain sends it again.
                        file.unlink()
        return sent

    def events_of(self, session: str) -> Iterator[list[Json]]:
        """One session's events, a file at a time."""
        for file in self.files():
            with suppress(FileNotFoundError):  # It has just been delivered.
                lines = file.read_bytes().splitlines()
                if found := [event for line in lines if (event := _event_of(session, line))]:
                    yield found

    def drop(self, session: str, ids: Collection[str]) -> None:
        with self._lock("write"):
            (self.folder / "draft").unlink(missing_ok=True)  # Left by a process that died as it wrote.
            for file in self.files():
                lines = file.read_bytes().splitlines(keepends=True)
                kept = [line for line in lines if _event_of(session, line).get("id") not in ids]
                if not kept:
                    file.unlink()
                elif len(kept) < len(lines):
                    self._write(int(file.stem), bytearray().join(kept))

    def _create(self) -> None:
        if not (self.folder / NAME_FILE).exists():
            for folder in (*reversed(self.folder.parents[:2]), self.folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / NAME_FILE).touch(mode=0o600)
            (self.folder / NAME_FILE).write_text(self._name, encoding="utf-8")

    def _last_if_small(self, files: list[Path]) -> tuple[int, bytearray]:
        """The next file and what it starts with. A long outage must not leave a file for each event."""
        if files and files[-1].stat().st_size < SMALL_BYTES:
            return int(files[-1].stem), bytearray(files[-1].read_bytes())
        # Never a name that was used before: another process may still have that on its list.
        return max(time.time_ns(), int(files[-1].stem) + 1 if files else 0), bytearray()

    def _write(self, number: int, content: bytearray) -> None:
        draft = self.folder / "draft"
        try:
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.folder / f"{number:020}.jsonl")
        finally:
            draft.unlink(missing_ok=True)

    def _lock(self, name: str) -> FileLock:
        return FileLock(self.folder / f"{name}.lock", timeout=LOCK_SECONDS, mode=0o600)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Taking turns only saves sending a file twice, so a stuck process does not stop the others."""
        lock = self._lock("send")
        with suppress(Timeout):
            lock.acquire(timeout=TURN_SECONDS)
        try:
            yield
        finally:
            lock.release()


def files_in(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob("[0-9]" * 20 + ".jsonl")) if os.access(folder, os.R_OK) else []


def _lines(file: Path, content: bytes) -> Iterator[Line]:
    for number, line in enumerate(content.splitlines(), 1):
        try:
            yield shard_of(orjson.loads(line)["session"]), line
        except (ValueError, LookupError, TypeError, AttributeError):
            logger.warning("dropped line %d of %s, which is damaged", number, file)


def _event_of(session: str, line: bytes) -> Json:
    """Empty for another session's line."""
    event = load_or_error(line) if dumps(session) in line else None
    return event if isinstance(event, dict) and event.get("session") == session else {}
