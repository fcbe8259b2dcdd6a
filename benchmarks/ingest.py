"""Recording, from `Recorder` through NATS to readable, beside the database alone and the peers."""

import json
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks import peers
from benchmarks.floors import Plain, copy_floor, plain_rows, sqlite_floor
from benchmarks.pipeline import Pipeline, ingest, pipeline
from benchmarks.report import Figures, Row, typical
from benchmarks.workload import SESSIONS, event, events, texts
from tests.support.services import Postgres

EVENTS = 100_000
RATE = 200


def into_sqlite(count: int = EVENTS) -> Iterator[Row]:
    peers.install("eventsourcing", "langgraph", "mlflow")
    contents, rows = texts(count), plain_rows(events(count))
    got = typical(lambda: on_sqlite(contents, rows))
    title, disk = "Ingest into SQLite", "Disk for each byte of events"
    yield Row(title, got["rate"], "per second", ("`sqlite3` alone", got["floor"]), at_least=0.5)
    yield Row("Server's CPU for an event", got["cpu"], "seconds")
    yield Row("Server's memory during ingest", got["memory"], "bytes", at_most=250e6)
    insert = ("one synced insert", got["insert"])
    yield Row(f"Publish to readable, at {RATE} a second", got["latency"], "seconds", insert, at_most=10)
    yield Row("One Recorder call", got["call"], "seconds", ("`json.dumps`", got["dumps"]), at_most=4)
    yield Row(disk, got["disk"], "times", at_most=1.6)
    yield Row(disk, got["disk"], "times", ("`sqlite3` alone", got["floor disk"]))
    others = {
        "eventsourcing": peers.eventsourcing,
        "LangGraph with deltas": lambda: peers.langgraph("deltas", long=False),
        "MLflow": peers.mlflow,
    }
    for name, peer in others.items():
        theirs = peer()
        yield Row(title, got["rate"], "per second", (name, theirs["rate"]), at_least=1)
        yield Row(disk, got["disk"], "times", (name, theirs["disk"]))


def into_postgresql(count: int = EVENTS) -> Iterator[Row]:
    peers.install("eventsourcing")
    contents, rows, cluster = texts(count), plain_rows(events(count)), Postgres()
    try:
        got = typical(lambda: on_postgresql(contents, rows, cluster))
        title = "Ingest into PostgreSQL"
        yield Row(title, got["rate"], "per second", ("`COPY` alone", got["floor"]), at_least=1 / 3)
        theirs = peers.eventsourcing(cluster)
        yield Row(title, got["rate"], "per second", ("eventsourcing", theirs["rate"]), at_least=1)
    finally:
        cluster.remove()


def on_sqlite(contents: list[str], rows: list[Plain]) -> Figures:
    with tempfile.TemporaryDirectory() as name:
        folder, sent = Path(name), sum(len(row[3]) for row in rows)
        figures = {
            "floor": len(rows) / sum(sqlite_floor(folder / "floor.db", rows)),
            "floor disk": size_of(folder / "floor.db") / sent,
            "insert": statistics.median(sqlite_floor(folder / "single.db", rows[:500], 1)),
        }
        with pipeline(f"sqlite:///{folder}/ledger.db", folder) as line:
            figures |= ingest(line, contents)
            figures["disk"] = size_of(folder / "ledger.db") / sent  # The search index waits for a lull.
            time.sleep(1)
            figures["latency"] = latency(line, contents[: 2 * RATE])
            return figures | call_cost(line, contents[:10_000])


def on_postgresql(contents: list[str], rows: list[Plain], cluster: Postgres) -> Figures:
    floor = len(rows) / sum(copy_floor(cluster.new_database(), rows))
    with tempfile.TemporaryDirectory() as name, pipeline(cluster.new_database(), Path(name)) as line:
        return ingest(line, contents) | {"floor": floor}


def size_of(file: Path) -> int:
    """With the pages that are still in the write-ahead log."""
    with closing(sqlite3.connect(file)) as connection:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(connection.execute(query).fetchone()[0])


def latency(line: Pipeline, contents: list[str]) -> float:
    """The median seconds from the call to readable, at a steady rate."""
    waits = []
    for number, text in enumerate(contents):
        before, start = line.readable(), time.perf_counter()
        line.recorders[number % SESSIONS].message("user", text)
        while line.readable() == before:
            time.sleep(0.0001)
        waits.append(time.perf_counter() - start)
        time.sleep(max(0, 1 / RATE - waits[-1]))
    return statistics.median(waits)


def call_cost(line: Pipeline, contents: list[str]) -> Figures:
    """The calling thread's CPU seconds for one event, and for `json.dumps` of it."""
    sent = [event(number, text) for number, text in enumerate(contents)]
    start = time.thread_time()
    for each in sent:
        json.dumps(each)
    middle = time.thread_time()
    for text in contents:
        line.recorders[0].message("user", text)
    return {"call": (time.thread_time() - middle) / len(sent), "dumps": (middle - start) / len(sent)}
