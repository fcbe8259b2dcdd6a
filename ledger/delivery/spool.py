"""Events that wait on disk for one address and login. A user's processes share it, so any can empty it.

It is a folder of numbered JSON Lines files. Each appears whole or not at all, and goes once it is delivered.
Where the recorder had reached a ledger, that ledger's id is in the file's name, and no other gets the file.
"""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from ledger.codec import load_or_error
from ledger.delivery.journal import JOURNAL, is_abandoned
from ledger.delivery.transport import Line
from ledger.destination import SPOOL_BYTES, Destination
from ledger.errors import OtherLedger
from ledger.stream.names import shard_of

FILE_BYTES = 1024 * 1024
SMALL_BYTES = 64 * 1024
LOCK_SECONDS = 10
TURN_SECONDS = 1
NAME_FILE = "destination"
REFUSED = "refused"

Send = Callable[[list[Line], str | None], None]
"""Sends lines, which only the ledger with the given id may take."""

logger = logging.getLogger("turnledger")


class Spool:
    def __init__(self, folder: Path, name: str, limit: int = SPOOL_BYTES) -> None:
        self.folder, self.name, self._limit = folder, name, limit

    @classmethod
    def of(cls, destination: Destination) -> list[Self]:
        """The one of version 0.1, which knew no logins and is only emptied, and then the one in use."""
        keys = (destination.address, f"{destination.address}\0{destination.login}")
        folders = (destination.spool / sha256(os.fsencode(key)).hexdigest()[:16] for key in keys)
        return [cls(folder, destination.name, destination.spool_bytes) for folder in folders]

    @classmethod
    def all_in(cls, root: Path) -> list[Self]:
        labels = sorted(root.glob(f"*/{NAME_FILE}"))
        return [cls(label.parent, label.read_text(encoding="utf-8", errors="replace")) for label in labels]

    def files(self) -> list[Path]:
        """Those that wait, oldest first. The journals of processes that have ended join them here."""
        names = self._names()
        if any(name.endswith(JOURNAL) and is_abandoned(self.folder / name) for name in names):
            with self._lock("write"):
                self._take_journals()
            names = self._names()
        return self._waiting(names)

    def refused(self) -> list[Path]:
        return [self.folder / name for name in self._names() if name.startswith(REFUSED)]

    def journals(self) -> list[Path]:
        return [self.folder / name for name in self._names() if name.endswith(JOURNAL)]

    def is_left_by_children(self) -> bool:
        """Whether events wait that a child of this process had in its journal when it ended."""
        mark = f"-{os.getpid()}."
        return any(mark in name for name in self._names()) and any(mark in file.name for file in self.files())

    def add(
        self, events: Sequence[bytes], ledger: str | None = None, *, bounded: bool = True
    ) -> Iterator[tuple[int, list[bytes]]]:
        """Write the events that fit. After each synced file it yields how many are done, and the left out."""
        self.create()
        with self._lock("write"):
            self._take_journals()
            files = self._waiting(self._names())
            room = self._limit - sum(file.stat().st_size for file in files) if bounded else math.inf
            # A long outage must not leave a file for each event.
            grows = files and ledger_of(files[-1]) == ledger and files[-1].stat().st_size < SMALL_BYTES
            file = files[-1] if grows else self._after(files, ledger)
            content, done, left_out = bytearray(file.read_bytes() if grows else b""), 0, []
            for count, event in enumerate(events, 1):
                if len(event) < room:
                    room -= len(event) + 1
                    content += event + b"\n"
                else:
                    left_out.append(event)
                if len(content) >= FILE_BYTES or count == len(events):
                    if len(left_out) < count - done:
                        self._write(file, content)
                    yield count - done, left_out
                    file, content, done, left_out = self._after([file], ledger), bytearray(), count, []

    def drain(self, send: Send, ledger: str | None = None, *, bound_only: bool = False) -> int:
        """Send what is here now, oldest first, and return how many events that was.

        `ledger` is the one that `send` reaches, if known. With `bound_only`, files must bear its id.
        """
        sent, others = 0, set()
        for file in self.files():
            if (owner := ledger_of(file)) is None and bound_only:
                break  # Later files could overtake it.
            if owner in others or (owner and ledger and owner != ledger):
                continue
            try:
                sent += self._deliver(file, send, owner or ledger)
            except OtherLedger:
                if ledger or not owner:
                    raise
                others.add(owner)
        return sent

    def set_aside(self, event: bytes, ledger: str | None) -> Path | None:
        """Keep a refused event for its owner to read. None if there is no room."""
        file = self.folder / file_name(REFUSED, ledger)
        with suppress(OSError):
            self.create()
            with self._lock("write"):
                file.touch(mode=0o600)
                if file.stat().st_size + len(event) < self._limit:
                    with file.open("ab") as opened:
                        opened.write(event + b"\n")
                    return file
        return None

    def remove_lines(self, file: Path, unwanted: Callable[[bytes], bool]) -> None:
        with self._lock("write"), suppress(FileNotFoundError):
            (self.folder / "draft").unlink(missing_ok=True)  # Left by a process that died as it wrote.
            lines = file.read_bytes().splitlines(keepends=True)
            if not (kept := [line for line in lines if not unwanted(line.rstrip(b"\r\n"))]):
                file.unlink()
            elif len(kept) < len(lines):
                self._write(file, bytearray().join(kept))

    def create(self) -> None:
        if not (self.folder / NAME_FILE).exists():
            for folder in (*reversed(self.folder.parents[:2]), self.folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / NAME_FILE).touch(mode=0o600)
            (self.folder / NAME_FILE).write_text(self.name, encoding="utf-8", errors="replace")

    def _deliver(self, file: Path, send: Send, ledger: str | None) -> int:
        with self._turn():
            try:
                content = file.read_bytes()
            except FileNotFoundError:
                return 0  # Another process has delivered it.
            except OSError as error:
                _warn_once(f"passed over {file}: {error.strerror}")
                return 0
            found = [(_shard_of(line), line) for line in content.splitlines() if line]
            lines = [(shard, line) for shard, line in found if shard is not None]
            send(lines, ledger)
            for damaged in (line for shard, line in found if shard is None):
                kept = self.set_aside(damaged, ledger)
                logger.warning("a line of %s is damaged%s", file, f"; it is kept in {kept}" if kept else "")
            with self._lock("write"), suppress(FileNotFoundError):
                if file.read_bytes() == content:  # If it has grown, the next drain sends it again.
                    file.unlink()
            return len(lines)

    def _names(self) -> list[str]:
        try:
            return sorted(os.listdir(self.folder))  # noqa: PTH208 (this runs for each batch that is sent)
        except OSError:
            return []

    def _waiting(self, names: list[str]) -> list[Path]:
        return [self.folder / name for name in names if name[:20].isdecimal() and name.endswith(".jsonl")]

    def _take_journals(self) -> None:
        for journal in filter(is_abandoned, self.journals()):
            if journal.stat().st_size:
                number = self._after(self._waiting(self._names()), None).stem
                journal.rename(self.folder / f"{number}{journal.stem[20:]}.jsonl")
            else:
                journal.unlink()

    def _after(self, files: list[Path], ledger: str | None) -> Path:
        """Never a name that was used before: another process may still have that on its list."""
        number = max(time.time_ns(), int(files[-1].name[:20]) + 1 if files else 0)
        return self.folder / file_name(f"{number:020}", ledger)

    def _write(self, target: Path, content: bytearray) -> None:
        draft = self.folder / "draft"
        try:
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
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


def file_name(stem: str, ledger: str | None, suffix: str = ".jsonl") -> str:
    return f"{stem}.{ledger}{suffix}" if ledger else stem + suffix


def ledger_of(file: Path) -> str | None:
    return file.stem.partition(".")[2] or None


@cache
def _warn_once(warning: str) -> None:
    logger.warning("%s", warning)


def _shard_of(line: bytes) -> int | None:
    event = load_or_error(line)
    session = event.get("session") if isinstance(event, dict) else None
    return shard_of(session) if isinstance(session, str) else None
