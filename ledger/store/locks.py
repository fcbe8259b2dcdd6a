"""Named locks between processes. The system releases one when its holder dies, however it dies."""

from hashlib import sha256
from typing import Any, Self

from filelock import FileLock
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from ledger.errors import Unavailable
from ledger.store.database import Database
from ledger.store.sqlite import lock_errors, try_lock

_MEMBERS = """
SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
AND (classid::bigint << 32 | objid::bigint) = :key
"""


class Locks:
    """One holder's locks: files beside a SQLite database, or advisory locks on one PostgreSQL connection.

    Two holders exclude each other within one process too. Use a holder from one thread at a time. With a
    `lease` in seconds, PostgreSQL also takes the locks from a holder that is frozen: one that has not
    called any method for so long.
    """

    def __init__(self, database: Database, lease: float | None = None) -> None:
        self._database = database
        self._lease = lease
        self._connection: Connection | None = None
        self._held: dict[str, FileLock | None] = {}
        self._joined: set[str] = set()

    def acquire(self, name: str) -> bool:
        """Take the lock if it is free, without waiting. Returns whether this holder has it now."""
        if name in self._held:
            return True
        if file := self._database.file:
            path = file.with_name(f"{file.name}-locks") / f"{_key(name):016x}"
            with lock_errors(file):
                path.parent.mkdir(mode=0o700, exist_ok=True)
            if try_lock(lock := FileLock(path, mode=0o600, thread_local=False), file):
                self._held[name] = lock
        elif self._ask("SELECT pg_try_advisory_lock(:key)", name):
            self._held[name] = None
        return name in self._held

    def release(self, name: str) -> None:
        if name not in self._held:
            return
        if lock := self._held.pop(name):
            lock.release()
        else:
            self._ask("SELECT pg_advisory_unlock(:key)", name)

    def check(self) -> None:
        """Raise `Unavailable` if the locks were lost with their connection. They can then be taken anew."""
        if self._connection is not None:
            self._ask("SELECT :key", "")

    def members(self, group: str) -> int:
        """Join a group, and count its living members. SQLite has one writer at a time, so there it is 1."""
        if self._database.file:
            return 1
        if group not in self._joined:
            self._ask("SELECT pg_advisory_lock_shared(:key)", group)
            self._joined.add(group)
        return int(self._ask(_MEMBERS, group))

    def close(self) -> None:
        """Release everything."""
        for lock in self._held.values():
            if lock:
                lock.release()
        self._held.clear()
        self._joined.clear()
        if self._connection is not None:
            self._connection.invalidate()  # Back in the pool, it would keep its locks.
            self._connection.close()
        self._connection = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, query: str, name: str) -> Any:
        try:
            if self._connection is None:
                self._connection = self._database.engine.connect()
                self._configure(self._connection)
            return self._connection.scalar(text(query), {"key": _key(name)})
        except (DBAPIError, PoolTimeout) as error:
            self.close()
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise Unavailable(f"cannot hold locks in the database {self._database.name}: {cause}") from error

    def _configure(self, connection: Connection) -> None:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        if self._lease is not None and (connection.dialect.server_version_info or ()) >= (14,):
            connection.exec_driver_sql(f"SET idle_session_timeout = {round(self._lease * 1000)}")


def _key(name: str) -> int:
    return int.from_bytes(sha256(name.encode()).digest()[:8]) >> 1
