"""What the search index gains, and what it costs in disk and in ingest."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.ingest import EVENTS
from benchmarks.pipeline import ingest, pipeline
from benchmarks.report import Row, seconds, typical, typical_seconds
from benchmarks.workload import events, fill, texts
from ledger.search import index_steps, search
from ledger.store import Store

SIZES = "SELECT sum(length(signature)), (SELECT sum(length(data)) FROM events) FROM search_blocks"


def measure() -> Iterator[Row]:
    def absent() -> None:
        list(search(store, "unheard-of"))

    with tempfile.TemporaryDirectory() as folder, Store(f"sqlite:///{folder}/ledger.db") as store:
        fill(store, events(EVENTS))
        scan, building = seconds(absent), seconds(lambda: list(index_steps(store)))
        with closing(sqlite3.connect(Path(folder, "ledger.db"))) as connection:
            index, data = connection.execute(SIZES).fetchone()
        title = f"Search of {EVENTS:,} events for a rare word"
        yield Row(title, typical_seconds(absent), "seconds", ("without the index", scan))
    yield Row("Events indexed", EVENTS / building, "per second")
    yield Row("Size of the index", index, "bytes", ("the events' data", data))
    contents = texts(EVENTS)
    rates = typical(lambda: {setting: rate(contents, setting) for setting in ("on", "off")})
    yield Row("Ingest with the index", rates["on"], "per second", ("without", rates["off"]), at_least=0.9)


def rate(contents: list[str], search_index: str) -> float:
    with (
        tempfile.TemporaryDirectory() as name,
        pipeline(f"sqlite:///{name}/ledger.db", Path(name), search_index=search_index) as line,
    ):
        return ingest(line, contents)["rate"]
