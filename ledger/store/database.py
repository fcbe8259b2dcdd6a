"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    LargeBinary,
    Table,
    func,
    literal,
    make_url,
    text,
)
from sqlalchemy.dialects.sqlite import insert as sqlite_insert
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from ledger.destination import absolute
from ledger.errors import BadInput, Unavailable
from ledger.store import migrations, sqlite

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
        self.turns = sqlite.Turns(self.file) if self.file else None
        if self.file:
            self.engine = sqlite.engine_for(self.url)
        else:
            from ledger.store import postgresql

            self.engine = postgresql.engine_for(self.url)
        self._migrate()
        if self.turns:
            self.turns.check_file()

    @property
    def name(self) -> str:
        """The URL without its password."""
        return self.url.render_as_string()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, sqlite3.DatabaseError, PoolTimeout) as error:
            if _is_about_values(error):
                raise
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise Unavailable(f"cannot use the database {self.name}: {cause}") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed when the block ends. On SQLite it is the only writer; do not nest it."""
        if self.turns is None:
            with self.read() as connection, connection.begin():
                yield connection
            return
        since = time.time()
        with self.turns.in_process, self.read() as connection, connection.begin():
            self.turns.begin(_driver(connection), since)
            yield connection

    def turn(self) -> AbstractContextManager[None]:
        """Keep SQLite's writers waiting, for a statement that cannot run in a transaction."""
        assert self.turns is not None
        return self.turns.exclusive()

    def insert(self, table: Table) -> Any:
        """An insert that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
        if self.file:
            return sqlite_insert(table)
        from sqlalchemy.dialects.postgresql import insert

        return insert(table)

    def contains(self, column: ColumnElement[bytes], part: bytes) -> ColumnElement[bool]:
        position = func.instr if self.file else func.pg_catalog.position
        return position(column, literal(part, LargeBinary)) > 0

    def run(self, connection: Connection, statement: str, *values: tuple[Any, ...]) -> Sequence[Any]:
        """Run plain SQL once for each tuple of values. With only one, return the rows that it selects."""
        if not self.file:
            result = connection.exec_driver_sql(statement, [*values])
            return result.all() if result.returns_rows else []
        # Through SQLAlchemy, storing a single event takes a tenth longer.
        driver = _driver(connection)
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

        from ledger.store.postgresql import copy_rows

        try:
            copy_rows(_driver(connection), table, rows)
        except psycopg.Error as error:
            raise DBAPIError.instance("COPY", None, error, psycopg.Error) from error

    def update_rows(
        self, connection: Connection, table: Table, names: Sequence[str], rows: Sequence[tuple[Any, ...]]
    ) -> None:
        """Set the named columns. The last name is that of the key."""
        if self.file:
            changes = ", ".join(f"{name} = ?" for name in names[:-1])
            self.run(connection, f"UPDATE {table.name} SET {changes} WHERE {names[-1]} = ?", *rows)
            return
        from ledger.store.postgresql import update_statement

        self.run(connection, update_statement(table, names), tuple(map(list, zip(*rows, strict=True))))

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        with self.read() as connection:
            if migrations.is_current(connection, self.name):
                return
        upgrade = migrations.load()  # Before the lock, since it is slow.
        with self.write() as connection:
            if not self.file:
                connection.exec_driver_sql("SET LOCAL lock_timeout = '60s'")
                connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": MIGRATION_LOCK})
            if not migrations.is_current(connection, self.name):
                upgrade(connection, self.name)


def sqlite_file(url: str) -> Path | None:
    """The file that a URL names, without opening it. None for PostgreSQL."""
    parsed = _parse(url)
    return Path(parsed.database or "") if parsed.drivername == "sqlite" else None


@cache
def _insert_statement(table: Table, rows: int) -> str:
    marks = f"({', '.join('?' * len(table.columns))})"
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    return f"INSERT INTO {table.name} ({names}) VALUES {', '.join([marks] * rows)}"


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _is_about_values(error: Exception) -> bool:
    """Whether the database refused these values, and is otherwise well.

    On PostgreSQL, class 54 is its limits, and P0001 is what an operator's trigger raises.
    """
    state = getattr(getattr(error, "orig", None), "sqlstate", None) or ""
    return isinstance(error, IntegrityError | DataError) or state.startswith(("54", "P0001"))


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
    return parsed.set(drivername="sqlite", database=str(absolute(parsed.database or "")))
