"""SQLite's connections, and the turns that its writers take."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Engine, create_engine, event

from ledger.errors import Unavailable

STALL_SECONDS = 4
"""How long a writer waits for a lock whose holder writes nothing."""
BUSY_SECONDS = 60
"""How long it waits at most."""
TURN_SECONDS = 0.05
"""How long a process may write without queueing on the lock file, which costs a small transaction."""
CACHE_KIB = 8 * 1024
SPILL_PAGES = 2048
"""A transaction may hold so many, past the cache's size. Events of many sessions change four pages each."""
CHECKPOINT_PAGES = 4096
"""The longer the log, the more changes to one page share its copy into the database."""


def engine_for(url: URL) -> Engine:
    file = Path(url.database or "")
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(mode=0o600)  # SQLite gives its log files the same mode.
    except OSError as error:
        raise Unavailable(f"cannot create the database {file}: {error.strerror}") from error
    sqlite3.register_adapter(bytes, bytes)  # Without one, binding each blob raises and swallows an error.
    options = {"timeout": STALL_SECONDS, "isolation_level": None}
    engine = create_engine(url, connect_args=options, max_overflow=-1, pool_use_lifo=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            # Switching modes ignores the busy timeout, so processes that start together take turns.
            with lock_errors(file), FileLock(f"{file}-setup", timeout=BUSY_SECONDS, mode=0o600):
                connection.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
            f"PRAGMA cache_size = -{CACHE_KIB}; PRAGMA cache_spill = {SPILL_PAGES};"
            f"PRAGMA wal_autocheckpoint = {CHECKPOINT_PAGES}"
        )

    return engine


class Turns:
    """SQLite has one writer at a time. A waiting process holds a lock file, so that none is starved."""

    def __init__(self, file: Path) -> None:
        self._file, self._log = file, Path(f"{file.resolve()}-wal")
        self._queue = FileLock(f"{file}-lock", mode=0o600, thread_local=False)
        self._turn_ends = 0.0
        self._inode: int | None = None
        self.in_process = threading.Lock()

    def begin(self, driver: sqlite3.Connection, since: float) -> None:
        """Start a write transaction, which the caller has wanted `since` that time."""
        if time.monotonic() < self._turn_ends and _begin_if_free(driver):
            return
        self.check_file()
        with self._queued(since):
            self._wait(lambda: _begin_if_free(driver), since)
        self._turn_ends = time.monotonic() + TURN_SECONDS

    def check_file(self) -> None:
        """SQLite would go on committing to a file that has lost its name, where nobody will look."""
        with suppress(OSError):
            inode = self._file.stat().st_ino
            self._inode = self._inode or inode
            if inode == self._inode:
                return
        raise Unavailable(
            f"the database {self._file} was moved, deleted or replaced; start this program again"
        )

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep the writers waiting, for a long statement that cannot run in a transaction."""
        done = threading.Event()

        def show_life() -> None:
            while not done.wait(STALL_SECONDS / 4):
                with suppress(OSError):
                    os.utime(self._log)

        with self.in_process, self._queued(time.time()):
            threading.Thread(target=show_life, daemon=True).start()
            try:
                yield
            finally:
                done.set()

    @contextmanager
    def _queued(self, since: float) -> Iterator[None]:
        self._wait(lambda: try_lock(self._queue, self._file), since)
        try:
            yield
        finally:
            self._queue.release()

    def _wait(self, attempt: Callable[[], bool], since: float) -> None:
        active = since
        while not attempt():
            with suppress(OSError):
                active = max(active, self._log.stat().st_mtime)
            if time.time() > min(active + STALL_SECONDS, since + BUSY_SECONDS):
                raise Unavailable(f"cannot use the database {self._file}: another process keeps it locked")
            time.sleep(0.002)


def try_lock(lock: FileLock, database: Path) -> bool:
    with lock_errors(database), suppress(Timeout):
        lock.acquire(blocking=False)
    return lock.is_locked


@contextmanager
def lock_errors(database: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"cannot write to the database {database}: {error.strerror or error}") from error


def _begin_if_free(driver: sqlite3.Connection) -> bool:
    driver.execute("PRAGMA busy_timeout = 0")
    try:
        driver.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
        return False
    finally:
        driver.execute(f"PRAGMA busy_timeout = {STALL_SECONDS * 1000}")
    return True
