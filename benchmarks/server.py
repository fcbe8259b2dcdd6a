"""The server: its start, its idle memory, reading over HTTP, and refusals."""

import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import orjson

from api.http.limits import MAX_EVENTS_BODY, MIB
from benchmarks import peers
from benchmarks.pipeline import resident, serving
from benchmarks.report import Figures, Row, typical, typical_seconds
from benchmarks.workload import TIMELINE_EVENTS, events, fill
from ledger.events import MAX_BATCH_EVENTS
from ledger.store import Store

LIBRARIES = """
import gc, os, sys
gc.disable()
import fastapi, nats, pydantic_settings, sqlalchemy, typer, uvicorn
os._exit(0)
"""
"""What a start would take with none of our code."""


@contextmanager
def filled_ledger() -> Iterator[tuple[str, Path]]:
    """The URL and file of a ledger with one session, `long`."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "ledger.db")
        with Store(url := f"sqlite:///{file}") as store:
            fill(store, events(TIMELINE_EVENTS, session="long"))
        yield url, file


def start() -> Iterator[Row]:
    def run() -> Figures:
        began = time.perf_counter()
        with serving(url, nats="") as server:
            took = time.perf_counter() - began
            time.sleep(peers.IDLE_SECONDS)
            return {"start": took, "memory": resident(server.process.pid)}

    theirs = peers.mlflow()
    with filled_ledger() as (url, _):
        run()  # Like MLflow's first start, it warms the caches and does not count.
        ours = typical(run)
    yield Row("Server start", ours["start"], "seconds", ("MLflow", theirs["start"]))
    libraries = typical_seconds(partial(subprocess.check_call, [sys.executable, "-c", LIBRARIES]))
    yield Row("Server start", ours["start"], "seconds", ("importing its libraries", libraries))
    memory = ("MLflow", theirs["memory"])
    yield Row("Idle memory, with nats-server", ours["memory"], "bytes", memory, at_most=1 / 3)


def timeline() -> Iterator[Row]:
    direct = build_opener(ProxyHandler({}))  # The client that reads MLflow too.

    def over_http() -> None:
        for after in range(0, TIMELINE_EVENTS, 1000):
            with direct.open(f"{server.url}/v1/sessions/long/events?limit=1000&after={after}") as answer:
                answer.read()

    def bare() -> None:
        with closing(sqlite3.connect(file)) as connection:
            rows = connection.execute(
                "SELECT seq, id, type, received, data FROM events WHERE session = 'long'"
            )
            orjson.dumps([(*row[:4], orjson.Fragment(row[4])) for row in rows])

    with filled_ledger() as (url, file), serving(url, nats="off") as server:
        ours, floor = typical_seconds(over_http), typical_seconds(bare)
    title = f"Timeline of {TIMELINE_EVENTS:,} events over HTTP"
    yield Row(title, ours, "seconds", ("bare rows, in process", floor))
    for route in ("REST API", "web app's route"):
        yield Row(title, ours, "seconds", (f"MLflow's {route}", peers.mlflow()[route]))


def refusals() -> Iterator[Row]:
    one = b'{"session":"s","type":"other","data":%b}'
    bodies = {
        "body size": b" " * (MAX_EVENTS_BODY + 1),
        "event size": one % (b'"%b"' % (b"x" * 65 * MIB)),
        "nesting": one % (b"[" * 10**6 + b"]" * 10**6),
        "events in a batch": b"[%b]" % b",".join([one % b"{}"] * (MAX_BATCH_EVENTS + 1)),
        "JSON values": b"[%b0]" % (b"[]," * 25_000_000),
    }
    with filled_ledger() as (url, _), serving(url, ("prlimit", "--as=1000000000"), nats="off") as server:

        def post(body: bytes) -> None:
            answer = server.http.post("/v1/events", content=body)
            if answer.status_code not in (400, 413) and not answer.json().get("rejected"):
                raise RuntimeError(f"not refused: {answer.text[:200]}")

        for limit, body in bodies.items():
            took = typical_seconds(partial(post, body))
            yield Row(f"Refusal under a 1 GB cap: {limit}", took, "seconds", at_most=1)
