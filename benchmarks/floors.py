"""What a database alone can do with the same bytes: full sync, two unique indexes, and nothing else."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import psycopg

from benchmarks.report import seconds
from ledger.codec import Json

FLOOR_ROWS = 500
FLOOR_TABLE = """
CREATE TABLE floor (session text, seq bigint, id text, data {}, UNIQUE (session, seq), UNIQUE (session, id))
"""

Plain = tuple[str, int, str, bytes]


def plain_rows(events: Iterable[Json]) -> list[Plain]:
    return [
        (each["session"], each["n"], each["id"], json.dumps(each, separators=(",", ":")).encode())
        for each in events
    ]


def sqlite_floor(file: Path, rows: list[Plain], size: int = FLOOR_ROWS) -> list[float]:
    """The seconds that each transaction of `size` rows takes."""
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; {FLOOR_TABLE.format('blob')}"
        )

        def insert(start: int) -> None:
            with connection:
                connection.executemany("INSERT INTO floor VALUES (?, ?, ?, ?)", rows[start : start + size])

        return [seconds(insert, start) for start in range(0, len(rows), size)]


def copy_floor(url: str, rows: list[Plain]) -> list[float]:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(FLOOR_TABLE.format("bytea").encode())

        def insert(start: int) -> None:
            with connection.cursor().copy("COPY floor FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["text", "int8", "text", "bytea"])
                for row in rows[start : start + FLOOR_ROWS]:
                    copy.write_row(row)

        return [seconds(insert, start) for start in range(0, len(rows), FLOOR_ROWS)]
