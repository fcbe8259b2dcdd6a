"""Recording, from `Recorder` through NATS to readable, beside what the database alone can do.

It starts a real `turnledger serve` with its local nats-server. Events are 1 kB, in 50 sessions. Every
figure is the median of several runs, and each run measures its own floor.
"""

import argparse
import json
import os
import random
import sqlite3
import statistics
import string
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import psycopg

from api.broker import broker_destination
from api.settings import Settings
from api.wiring import Wiring
from ledger import Recorder
from tests.support.server import Server
from tests.support.services import Postgres, eventually

SESSIONS = 50
FLOOR_ROWS = 500
RATE = 200
TEXT_BYTES = 800
"""With its envelope, an event is then 1,000 bytes."""

FLOOR_TABLE = """
CREATE TABLE floor (session text, seq bigint, id text, data {}, UNIQUE (session, seq), UNIQUE (session, id))
"""

Row = tuple[str, int, str, bytes]
Figures = dict[str, float]


def texts(count: int) -> list[str]:
    """Seeded prose, different for each event."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(5000)]
    prose = " ".join(rng.choices(words, k=200_000))
    starts = (rng.randrange(len(prose) - TEXT_BYTES) for _ in range(count))
    return [prose[start : start + TEXT_BYTES] for start in starts]


def event(number: int, text: str) -> dict[str, Any]:
    """What a recorder sends for the text."""
    producer, n = f"p-{number % SESSIONS:016x}", number // SESSIONS + 1
    return {
        "session": f"session-{number % SESSIONS}",
        "id": f"{producer}-{n}",
        "type": "message",
        "time": "2026-03-01T10:00:00.000000Z",
        "producer": producer,
        "n": n,
        "data": {"role": "user", "content": text},
    }


def rows(contents: list[str]) -> list[Row]:
    events = map(event, range(len(contents)), contents)
    return [
        (each["session"], each["n"], each["id"], json.dumps(each, separators=(",", ":")).encode())
        for each in events
    ]


def sqlite_floor(file: Path, rows: list[Row], size: int = FLOOR_ROWS) -> list[float]:
    """The seconds that each transaction of `size` rows takes."""
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(
            f"PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; {FLOOR_TABLE.format('blob')}"
        )

        def insert(start: int) -> None:
            with connection:
                connection.executemany("INSERT INTO floor VALUES (?, ?, ?, ?)", rows[start : start + size])

        return [seconds(insert, start) for start in range(0, len(rows), size)]


def copy_floor(url: str, rows: list[Row]) -> list[float]:
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(FLOOR_TABLE.format("bytea").encode())

        def insert(start: int) -> None:
            with connection.cursor().copy("COPY floor FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["text", "int8", "text", "bytea"])
                for row in rows[start : start + FLOOR_ROWS]:
                    copy.write_row(row)

        return [seconds(insert, start) for start in range(0, len(rows), FLOOR_ROWS)]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


class Pipeline(NamedTuple):
    recorders: list[Recorder]
    server: psutil.Process
    readable: Callable[[], int]
    """How many events a reader with its own connection sees."""


@contextmanager
def pipeline(url: str, folder: Path) -> Iterator[Pipeline]:
    """A running server and its recorders, each of which has got one event through."""
    os.environ.pop("TURNLEDGER_NATS", None)
    os.environ["XDG_DATA_HOME"] = str(folder)
    with ExitStack() as stack:
        server = Server(db=url, nats_port=0).start()
        stack.callback(server.stop)
        wiring = Wiring(Settings(db=url))
        stack.enter_context(wiring.store)
        nats = eventually(lambda: broker_destination(wiring)).url
        file = wiring.store.database.file
        reader: Any = sqlite3.connect(file) if file else psycopg.connect(url, autocommit=True)
        stack.enter_context(closing(reader))
        recorders = [stack.enter_context(Recorder(nats, f"session-{number}")) for number in range(SESSIONS)]

        def stored() -> int:
            return int(reader.execute("SELECT coalesce(sum(events), 0) FROM sessions").fetchall()[0][0])

        for recorder in recorders:
            recorder.describe(agent="benchmark")
        eventually(lambda: stored() == SESSIONS)
        yield Pipeline(recorders, psutil.Process(server.process.pid), lambda: stored() - SESSIONS)


def ingest(line: Pipeline, contents: list[str]) -> Figures:
    """Record as fast as one thread can, and stop the clock when the last event can be read."""
    before, peak = line.readable(), 0
    start, cpu = time.perf_counter(), sum(line.server.cpu_times()[:2])

    def record() -> None:
        for number, text in enumerate(contents):
            line.recorders[number % SESSIONS].message("user", text)

    agent = threading.Thread(target=record)
    agent.start()
    while line.readable() < before + len(contents):
        peak = max(peak, line.server.memory_info().rss)
        if not agent.is_alive() and any(recorder.dropped for recorder in line.recorders):
            raise SystemExit("the recorders outran the spool; use fewer events")
        time.sleep(0.02)
    return {
        "rate": len(contents) / (time.perf_counter() - start),
        "cpu": (sum(line.server.cpu_times()[:2]) - cpu) / len(contents),
        "memory": peak,
    }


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
    events = [event(number, text) for number, text in enumerate(contents)]
    start = time.thread_time()
    for each in events:
        json.dumps(each)
    middle = time.thread_time()
    for text in contents:
        line.recorders[0].message("user", text)
    return {"call": (time.thread_time() - middle) / len(events), "dumps": (middle - start) / len(events)}


def on_sqlite(contents: list[str]) -> Figures:
    with tempfile.TemporaryDirectory() as name:
        folder, sent = Path(name), rows(contents)
        floor = len(sent) / sum(sqlite_floor(folder / "floor.db", sent))
        insert = statistics.median(sqlite_floor(folder / "single.db", sent[:500], 1))
        with pipeline(f"sqlite:///{folder}/ledger.db", folder) as line:
            figures = ingest(line, contents) | {"floor": floor, "insert": insert}
            disk = sum(file.stat().st_size for file in folder.glob("ledger.db"))
            figures["disk"] = disk / sum(len(row[3]) for row in sent)
            time.sleep(1)
            figures["latency"] = latency(line, contents[: 3 * RATE])
            return figures | call_cost(line, contents[:10_000])


def on_postgresql(contents: list[str], cluster: Postgres) -> Figures:
    floor = len(contents) / sum(copy_floor(cluster.new_database(), rows(contents)))
    with tempfile.TemporaryDirectory() as name, pipeline(cluster.new_database(), Path(name)) as line:
        return ingest(line, contents) | {"floor": floor}


def report(runs: list[Figures], title: str, ours: str, floor: str, unit: str, target: str) -> None:
    scale, digits = {"/s": (1, 0), " ms": (1e3, 2), " µs": (1e6, 1)}[unit]
    value, base = (f"{median(runs, key) * scale:,.{digits}f}{unit}" for key in (ours, floor))
    ratio = statistics.median(run[ours] / run[floor] for run in runs)
    print(f"{title:<34}{value:>11}  floor {base:>10}  ratio {ratio:5.2f}  target {target}", flush=True)


def report_server(runs: list[Figures]) -> None:
    memory, cpu = max(run["memory"] for run in runs) / 1e6, median(runs, "cpu") * 1e6
    print(f"  server: at most {memory:.0f} MB (target 250), {cpu:.0f} µs of CPU an event", flush=True)


def median(runs: list[Figures], key: str) -> float:
    return statistics.median(run[key] for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--store", choices=["sqlite", "postgresql", "both"], default="both")
    options = parser.parse_args()
    contents = texts(options.events)
    if options.store != "postgresql":
        runs = [on_sqlite(contents) for _ in range(options.runs)]
        report(runs, "Ingest into SQLite", "rate", "floor", "/s", "at least 0.5")
        report_server(runs)
        print(f"  disk: {median(runs, 'disk'):.2f} bytes a byte of events, with the search index", flush=True)
        report(runs, f"Publish to readable, at {RATE}/s", "latency", "insert", " ms", "at most 10")
        report(runs, "One Recorder call", "call", "dumps", " µs", "at most 4")
    if options.store != "sqlite":
        cluster = Postgres()
        try:
            runs = [on_postgresql(contents, cluster) for _ in range(options.runs)]
        finally:
            cluster.remove()
        report(runs, "Ingest into PostgreSQL", "rate", "floor", "/s", "at least 0.33")
        report_server(runs)


if __name__ == "__main__":
    main()
