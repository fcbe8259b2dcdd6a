"""PostgreSQL's connections, which give up on a server that has stopped answering."""

import time
from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg.abc import RV, PQGen
from sqlalchemy import URL, Dialect, Engine, Table, create_engine, event

CONNECT_SECONDS = 3
LEAST_TIMEOUT_SECONDS = 2
"""The shortest `connect_timeout` that libpq allows."""
LOCK_SECONDS = 4
SILENCE_SECONDS = 1.0
"""How long a statement runs before a second connection asks whether the server is still at it."""

_TYPES = {str: "text", int: "int8", bytes: "bytea"}
# A backend that is idle while we wait for it has not read the statement.
_IS_STUCK = """
SELECT state LIKE 'idle%%' OR query = 'COMMIT' FROM pg_stat_activity
WHERE pid = %s AND state_change < now() - interval '2.5 seconds'
"""


class _Server:
    """How to connect to it, and whether it has just failed to answer."""

    def __init__(self, options: dict[str, Any]) -> None:
        # A database in SQL_ASCII would otherwise give bytes for text.
        self._options = {"connect_timeout": CONNECT_SECONDS, **options, "client_encoding": "utf8"}
        self._silent_until = 0.0

    def connect(self, **address: Any) -> "_Connection":
        if time.monotonic() < self._silent_until:  # Or each request in a queue would wait in its turn.
            raise psycopg.OperationalError("it does not answer")
        options, began = self._options | address, time.monotonic()
        try:
            connection = _Connection.connect(**options)
        except psycopg.OperationalError:
            # Not by the error's type: with several addresses, as `localhost` has, that is the last one's.
            if time.monotonic() - began >= LEAST_TIMEOUT_SECONDS:
                self._silent_until = time.monotonic() + SILENCE_SECONDS
            raise
        connection.server = self
        return connection

    def has_stalled(self, first: psycopg.ConnectionInfo) -> bool:
        try:
            with self.connect(host=first.host, hostaddr=first.hostaddr, port=str(first.port)) as second:
                second.server = None
                is_stuck = second.execute(_IS_STUCK, [first.backend_pid]).fetchone() == (True,)
        except psycopg.Error:  # A refusal, as for too many connections, is an answer.
            return time.monotonic() < self._silent_until
        return is_stuck


class _Connection(psycopg.Connection[Any]):
    """A frozen server keeps its sockets open, and a plain timeout would also end a long but healthy query."""

    server: _Server | None = None

    def wait(self, gen: PQGen[RV], *args: Any, **options: Any) -> RV:
        return super().wait(self._watched(gen), *args, **options)

    def _watched(self, steps: PQGen[RV]) -> PQGen[RV]:
        try:
            awaited, heard = next(steps), time.monotonic()
            while True:
                if ready := (yield awaited):
                    heard = time.monotonic()
                elif time.monotonic() - heard > (SILENCE_SECONDS if self.server else CONNECT_SECONDS):
                    if self.server is None or self.server.has_stalled(self.info):
                        self.pgconn.finish()
                        raise psycopg.OperationalError("it does not answer")
                    heard = time.monotonic()
                awaited = steps.send(ready)
        except StopIteration as finished:
            result: RV = finished.value
            return result


def engine_for(url: URL) -> Engine:
    engine = create_engine(url, pool_pre_ping=True, max_overflow=25, pool_timeout=LOCK_SECONDS)
    server = _Server(engine.dialect.create_connect_args(url)[1])  # type: ignore[arg-type]

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: Dialect, *_: Any) -> _Connection:
        connection = server.connect()
        # A host that vanishes closes no socket, so its shards and the sessions that it was appending to
        # would stay locked for two hours. With these, PostgreSQL notices within six seconds.
        connection.execute(
            "SET tcp_keepalives_idle = 3; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 3;"
            f"SET tcp_user_timeout = 6000; SET lock_timeout = '{LOCK_SECONDS}s'"
        )
        connection.commit()
        return connection

    return engine


def copy_rows(driver: psycopg.Connection[Any], table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    types = [_TYPES[column.type.python_type] for column in table.columns]
    with (
        driver.cursor() as cursor,
        cursor.copy(f"COPY {table.name} ({names}) FROM STDIN (FORMAT BINARY)") as copy,
    ):
        copy.set_types(types)
        for row in rows:
            copy.write_row(row)


def update_statement(table: Table, names: Sequence[str]) -> str:
    """It takes an array for each column, since a statement for each row takes over twice the CPU."""
    *changing, key = names
    changes = ", ".join(f"{name} = new.{name}" for name in changing)
    arrays = ", ".join(f"%b::{_TYPES[table.c[name].type.python_type]}[]" for name in names)
    source = f"unnest({arrays}) AS new({', '.join(names)})"
    return f"UPDATE {table.name} SET {changes} FROM {source} WHERE {table.name}.{key} = new.{key}"
