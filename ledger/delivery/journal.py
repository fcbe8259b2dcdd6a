"""A copy on disk of what a child process has not delivered yet.

Children often end without a last word: `Pool` terminates its workers, and a forked one calls `os._exit`.
A journal is locked while its process lives. After that, whoever empties the spool delivers it.
"""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ledger.forks import multiprocessing_parent

JOURNAL = ".journal"

_open_here: dict[Path, int] = {}
"""A POSIX lock is the process's: trying it here would succeed, and closing that file would release it."""


class Journal:
    """It is not synced, because it need only outlive its process."""

    def __init__(self, path: Path, events: Iterable[bytes]) -> None:
        self.path, self.size = path, 0
        # Under another name until it is locked. On Windows, an open file is locked already and cannot move.
        draft = path if sys.platform == "win32" else path.with_suffix(".new")
        self._file = os.open(
            draft, os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0), 0o600
        )
        _open_here[path] = self._file
        try:
            if draft != path:
                os.lockf(self._file, os.F_TLOCK, 0)
                draft.replace(path)
            for event in events:
                self.add(event)
        except OSError:
            self.remove()
            raise

    def add(self, event: bytes) -> None:
        unwritten = memoryview(event + b"\n")
        self.size += len(unwritten)
        while unwritten:
            unwritten = unwritten[os.write(self._file, unwritten) :]

    def clear(self) -> None:
        os.ftruncate(self._file, 0)
        self.size = 0

    def remove(self) -> None:
        os.close(_open_here.pop(self.path))
        with suppress(OSError):
            self.path.unlink()


def journal_stem() -> str:
    """It ends with the parent's id. With a fork server, that is the process which asked for the child."""
    return f"{time.time_ns():020}-{os.getpid()}-{multiprocessing_parent() or os.getppid()}"


def is_abandoned(path: Path) -> bool:
    if path in _open_here:
        return False
    try:
        if sys.platform == "win32":
            path.rename(path)
        else:
            with path.open("r+b") as file:
                os.lockf(file.fileno(), os.F_TEST, 0)
    except OSError:
        return False
    return True


def _forget_parents() -> None:
    while _open_here:
        os.close(_open_here.popitem()[1])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parents)
