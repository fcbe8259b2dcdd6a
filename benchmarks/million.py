"""A million events through NATS into one SQLite ledger: does anything get slower or larger?

They come in 20 waves. The median of the last three is set against that of the first three.
"""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.pipeline import Pipeline, ingest, pipeline
from benchmarks.report import RUNS, Row, medians, shown, typical_seconds
from benchmarks.workload import texts
from tests.support.services import eventually

WAVES = 20
LIST_RUNS = 101


def measure(events: int = 1_000_000) -> Iterator[Row]:
    contents, waves, lists = texts(events // WAVES), [], []
    with tempfile.TemporaryDirectory() as name, pipeline(f"sqlite:///{name}/ledger.db", Path(name)) as line:
        # The search indexer's first pass loads numpy. That costs 20 MB once, however large the ledger is.
        eventually(lambda: has_index(Path(name, "ledger.db")))
        for number in range(1, WAVES + 1):
            waves.append(wave := ingest(line, contents))
            figures = f"{shown(wave['rate'], 'per second')}, {shown(wave['memory'], 'bytes')}"
            print(f"  {line.readable():>9,} events: {figures}", flush=True)
            if number in (WAVES // 10, WAVES):
                lists.append(session_list(line))
    first, last, late = medians(waves[:RUNS]), medians(waves[-RUNS:]), f"at {events:,} events"
    yield Row(f"Ingest {late}", last["rate"], "per second", ("at first", first["rate"]), at_least=0.7)
    yield Row(f"Server's memory {late}", last["memory"], "bytes", ("at first", first["memory"]), at_most=1.2)
    yield Row(f"Session list {late}", lists[1], "seconds", (f"at {events // 10:,}", lists[0]), at_most=1.2)


def has_index(file: Path) -> bool:
    with closing(sqlite3.connect(file)) as connection:
        return bool(connection.execute("SELECT 1 FROM search_blocks").fetchall())


def session_list(line: Pipeline) -> float:
    return typical_seconds(lambda: line.server.http.get("/v1/sessions").raise_for_status(), LIST_RUNS)
