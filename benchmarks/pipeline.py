"""A real `turnledger serve`, alone or with its nats-server and 50 recorders."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import psycopg

from api.broker import broker_destination
from benchmarks.report import Figures
from benchmarks.workload import SESSIONS
from ledger import Recorder
from ledger.settings import Settings
from ledger.wiring import Wiring
from tests.support.server import Server
from tests.support.services import eventually


@contextmanager
def serving(url: str, prefix: tuple[str, ...] = (), **settings: str) -> Iterator[Server]:
    server = Server(prefix=prefix, db=url, nats_port=0, **settings).start()
    try:
        yield server
    finally:
        server.stop()


def resident(pid: int) -> int:
    """The memory of a process and of all that it started."""
    process = psutil.Process(pid)
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))


class Pipeline(NamedTuple):
    recorders: list[Recorder]
    server: Server
    nats: str
    readable: Callable[[], int]
    """How many events a reader with its own connection sees."""


@contextmanager
def pipeline(url: str, folder: Path, **settings: str) -> Iterator[Pipeline]:
    """A running server and its recorders, each of which has got one event through."""
    os.environ.pop("TURNLEDGER_NATS", None)
    os.environ["XDG_DATA_HOME"] = str(folder)
    with ExitStack() as stack:
        server = stack.enter_context(serving(url, **settings))
        wiring = Wiring(Settings(db=url))
        stack.enter_context(wiring.store)
        nats = eventually(lambda: broker_destination(wiring)).url
        file = wiring.store.database.file
        reader: Any = sqlite3.connect(file) if file else psycopg.connect(url, autocommit=True)
        stack.enter_context(closing(reader))
        recorders = [stack.enter_context(Recorder(nats, f"session-{number}")) for number in range(SESSIONS)]

        def stored() -> int:
            return int(reader.execute("SELECT coalesce(sum(events), 0) FROM sessions").fetchall()[0][0])

        before = stored() + SESSIONS
        for recorder in recorders:
            recorder.describe(agent="benchmark")
        eventually(lambda: stored() == before)
        yield Pipeline(recorders, server, nats, lambda: stored() - before)


def ingest(line: Pipeline, contents: list[str]) -> Figures:
    """Record as fast as one thread can, and stop the clock when the last event can be read."""
    before, peak, server = line.readable(), 0, psutil.Process(line.server.process.pid)
    start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])

    def record() -> None:
        for number, text in enumerate(contents):
            line.recorders[number % SESSIONS].message("user", text)

    agent = threading.Thread(target=record)
    agent.start()
    while line.readable() < before + len(contents):
        peak = max(peak, server.memory_info().rss)
        if not agent.is_alive() and any(recorder.dropped for recorder in line.recorders):
            raise RuntimeError("the recorders outran the spool; use fewer events")
        time.sleep(0.02)
    return {
        "rate": len(contents) / (time.perf_counter() - start),
        "cpu": (sum(server.cpu_times()[:2]) - cpu) / len(contents),
        "memory": peak,
    }
