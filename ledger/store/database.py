"""Connections and transactions. What differs between SQLite and PostgreSQL is here."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    LargeBinary,
    Table,
    create_engine,
    event,
    func,
    literal,
    make_url,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from ledger.errors import BadInput, Unavailable
from ledger.store import migrations

BUSY_SECONDS = 60
TURN_SECONDS = 0.05
"""How long a process may write without queueing on the lock file, which costs a small transaction."""
CACHE_KIB = 8 * 1024
"""Holds a whole transaction of the writer, so that no page is written twice."""
KEYS_PER_QUERY = 5000
MIGRATION_LOCK = 0x746C_0000
ROWS_PER_INSERT = (512, 64, 8, 1)
"""Few sizes, because each connection keeps a prepared statement for each."""


class Database:
    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.file = sqlite_file(url)
        """The SQLite file; None on PostgreSQL."""
        self.mark = "?" if self.file else "%s"
        """The driver's placeholder for a parameter."""
        self.engine = _sqlite_engine(self.url) if self.file else _postgresql_engine(self.url)
        self._writing = threading.Lock()
        self._queue = FileLock(f"{self.file}-lock", mode=0o600, thread_local=False) if self.file else None
        self._turn_ends = 0.0
        self._migrate()

    @property
    def name(self) -> str:
        """The URL without its password."""
        return self.url.render_as_string()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, sqlite3.DatabaseError, PoolTimeout, Timeout) as error:
            if not _is_outage(error):
                raise
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise Unavailable(f"cannot use the database {self.name}: {cause}") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed when the block ends. On SQLite it is the only writer; do not nest it."""
        if self._queue is None:
            with self.read() as connection, connection.begin():
                yield connection
            return
        with self._writing, self.read() as connection, connection.begin():
            # A waiting process holds the lock file, so a busy one cannot starve it.
            if time.monotonic() > self._turn_ends or not _begin_if_free(connection):
                with self._queue.acquire(timeout=BUSY_SECONDS, poll_interval=0.002):
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                self._turn_ends = time.monotonic() + TURN_SECONDS
            yield connection

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keep SQLite's writers waiting, for a statement that cannot run in a transaction."""
        assert self._queue is not None
        with self._writing, self._queue.acquire(timeout=BUSY_SECONDS, poll_interval=0.002):
            yield

    def insert(self, table: Table) -> Any:
        """An insert that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
        if self.file:
            from sqlalchemy.dialects import sqlite

            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)

    def contains(self, column: ColumnElement[bytes], part: bytes) -> ColumnElement[bool]:
        position = func.instr if self.file else func.pg_catalog.position
        return position(column, literal(part, LargeBinary)) > 0

    def run(self, connection: Connection, statement: str, *values: tuple[Any, ...]) -> Sequence[Any]:
        """Run plain SQL once for each tuple of values. With only one, return the rows that it selects."""
        if not self.file:
            result = connection.exec_driver_sql(statement, [*values])
            return result.all() if result.returns_rows else []
        # Through SQLAlchemy, storing a single event takes a tenth longer.
        driver: Any = connection.connection.driver_connection
        try:
            many = len(values) != 1
            return [*(driver.executemany(statement, values) if many else driver.execute(statement, *values))]
        except sqlite3.Error as error:
            raise DBAPIError.instance(statement, None, error, sqlite3.Error) from error

    def insert_rows(self, connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Insert whole rows, in the table's column order, by the driver's fastest way."""
        if self.file:
            # Many rows to a statement: with a trigger, each statement saves a copy of the pages it changes.
            start = 0
            for size in ROWS_PER_INSERT:
                while start + size <= len(rows):
                    values = tuple(chain.from_iterable(rows[start : start + size]))
                    self.run(connection, _insert_statement(table, size), values)
                    start += size
            return
        import psycopg

        statement = f"COPY {_with_columns(table)} FROM STDIN (FORMAT BINARY)"
        types = [
            {str: "text", int: "int8", bytes: "bytea"}[column.type.python_type] for column in table.columns
        ]
        driver: Any = connection.connection.driver_connection
        try:
            with driver.cursor() as cursor, cursor.copy(statement) as copy:
                copy.set_types(types)
                for row in rows:
                    copy.write_row(row)
        except psycopg.Error as error:
            wrapper = IntegrityError if isinstance(error, psycopg.IntegrityError) else OperationalError
            raise wrapper(statement, None, error) from error

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        with self.read() as connection:
            if migrations.is_current(connection):
                return
        with self.write() as connection:
            if not self.file:
                connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": MIGRATION_LOCK})
            migrations.upgrade(connection)


def sqlite_file(url: str) -> Path | None:
    """The file that a URL names, without opening it. None for PostgreSQL."""
    parsed = _parse(url)
    return Path(parsed.database or "") if parsed.drivername == "sqlite" else None


@cache
def _insert_statement(table: Table, rows: int) -> str:
    marks = f"({', '.join('?' * len(table.columns))})"
    return f"INSERT INTO {_with_columns(table)} VALUES {', '.join([marks] * rows)}"


def _with_columns(table: Table) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    return f"{table.name} ({names})"


def _begin_if_free(connection: Connection) -> bool:
    driver: Any = connection.connection.driver_connection
    driver.execute("PRAGMA busy_timeout = 0")
    try:
        driver.execute("BEGIN IMMEDIATE")
    except sqlite3.Error:
        return False
    finally:
        driver.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
    return True


def _is_outage(error: Exception) -> bool:
    if not isinstance(error, DBAPIError):
        return True
    # SQLite reports a damaged file, or one that is no database, with its base class.
    damaged = type(error.orig) is sqlite3.DatabaseError
    return damaged or error.connection_invalidated or isinstance(error, OperationalError)


def _parse(url: str) -> URL:
    advice = "write it like sqlite:///path/ledger.db or postgresql://user@host/name"
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        raise BadInput(f"the database URL cannot be read; {advice}") from None
    backend = parsed.get_backend_name()
    if backend in ("postgresql", "postgres"):
        return parsed.set(drivername="postgresql+psycopg")
    if backend != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise BadInput(f"the database must be a SQLite file or PostgreSQL; {advice}")
    return parsed.set(drivername="sqlite", database=str(Path(parsed.database or "").expanduser().absolute()))


def _sqlite_engine(url: URL) -> Engine:
    file = Path(url.database or "")
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.touch(mode=0o600)  # SQLite gives its log files the same mode.
    except OSError as error:
        raise Unavailable(f"cannot create the database {file}: {error.strerror}") from error
    sqlite3.register_adapter(bytes, bytes)  # Without one, binding each blob raises and swallows an error.
    engine = create_engine(
        url,
        connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
        max_overflow=-1,
        pool_use_lifo=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            # Switching modes ignores the busy timeout, so processes that start together take turns.
            with FileLock(f"{file}-setup", mode=0o600):
                connection.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
            f"PRAGMA cache_size = -{CACHE_KIB}"
        )

    return engine


def _postgresql_engine(url: URL) -> Engine:
    engine = create_engine(url, pool_pre_ping=True, max_overflow=25, connect_args={"connect_timeout": 5})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        # A host that vanishes closes no socket, so its shards and the sessions that it was appending to
        # would stay locked for two hours. With these, PostgreSQL notices within six seconds.
        connection.execute(
            "SET tcp_keepalives_idle = 3; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 3;"
            "SET tcp_user_timeout = 6000"
        )
        connection.commit()

    return engine
