"""What agents really do: a cold burst, single events at a steady pace, a recorder for each request."""

import asyncio
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import psutil
from nats.aio.client import Client

from benchmarks.floors import Plain, plain_rows, sqlite_floor
from benchmarks.pipeline import Pipeline, ingest, pipeline, serving
from benchmarks.report import Figures, Row, typical
from benchmarks.workload import SESSIONS, events, fill, texts
from ledger.codec import dumps
from ledger.destination import Destination
from ledger.store import Store
from ledger.stream.connection import run_once
from ledger.stream.names import shard_of, subject_of
from tests.support.services import ROOT, Postgres

BURST_EVENTS, POLL_SECONDS = 30_000, 0.05
AGENTS, RATE, STEADY_SECONDS = 100_000, 2000, 8
RECORDERS, APPENDS = 20_000, 500

BURST = f"""
import sys
from benchmarks.workload import texts
from ledger import Recorder
contents = texts({BURST_EVENTS})
logs = [Recorder(sys.argv[1], f"session-{{number}}") for number in range({SESSIONS})]
print(flush=True)
for number, text in enumerate(contents):
    logs[number % {SESSIONS}].message("user", text)
"""


def cold_burst() -> Iterator[Row]:
    got = typical(partial(_cold_burst, plain_rows(events(BURST_EVENTS))))
    title = f"A burst of {BURST_EVENTS:,} from a cold start, while the list is polled"
    yield Row(title, got["rate"], "per second", ("`sqlite3` alone", got["floor"]), at_least=0.5)


def _cold_burst(rows: list[Plain]) -> Figures:
    """A new ledger, a server that has just answered, and a new agent that has not connected yet."""
    os.environ.pop("TURNLEDGER_NATS", None)
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_DATA_HOME"] = name
        floor = len(rows) / sum(sqlite_floor(Path(name, "floor.db"), rows))
        with serving(f"sqlite:///{name}/ledger.db") as server:
            command = [sys.executable, "-c", BURST, Path(name, "ledger.db-nats/url").read_text()]
            with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as agent:
                assert agent.stdout
                agent.stdout.readline()
                start = time.perf_counter()
                while sum(each["events"] for each in server.http.get("/v1/sessions").json()["items"]) < len(
                    rows
                ):
                    if agent.poll():
                        raise RuntimeError("the agent failed")
                    time.sleep(POLL_SECONDS)
                return {"rate": len(rows) / (time.perf_counter() - start), "floor": floor}


def steady() -> Iterator[Row]:
    cluster = Postgres()
    try:
        with tempfile.TemporaryDirectory() as name:
            for kind, url in (
                ("SQLite", f"sqlite:///{name}/ledger.db"),
                ("PostgreSQL", cluster.new_database()),
            ):
                with Store(url) as store:
                    fill(
                        store,
                        ({"session": f"agent-{n}", "type": "session", "data": {}} for n in range(AGENTS)),
                    )
                # The index of those sessions would be built meanwhile, and is no cost of these events.
                with pipeline(url, Path(name), search_index="off") as line:
                    got = typical(partial(_both, line))
                title = f"Server's CPU for an event at {RATE:,} single ones a second, {kind}"
                yield Row(title, got["single"], "seconds", ("batched", got["cpu"]), at_most=4)
    finally:
        cluster.remove()


def _both(line: Pipeline) -> Figures:
    return {"single": _steady(line), **ingest(line, texts(50_000))}


def _steady(line: Pipeline) -> float:
    """Each event is a message of its own, for another of the sessions, and they are evenly spaced."""

    async def publish(client: Client) -> None:
        start = time.perf_counter()
        for number, (subject, body) in enumerate(messages):
            time.sleep(
                max(0, start + number / RATE - time.perf_counter())
            )  # asyncio's timers are too coarse.
            await client.publish(subject, body)
            await asyncio.sleep(0)
        await client.flush()

    names = [f"agent-{number}" for number in random.sample(range(AGENTS), RATE * STEADY_SECONDS)]
    messages = [
        (subject_of(shard_of(name)), dumps(event | {"session": name, "id": None, "producer": name, "n": 1}))
        for name, event in zip(names, events(len(names)), strict=True)
    ]
    before, server = line.readable(), psutil.Process(line.server.process.pid)
    cpu = sum(server.cpu_times()[:2])
    run_once(Destination.of(line.nats), lambda connection: publish(connection.client))
    while line.readable() < before + len(messages):
        time.sleep(0.1)
    return (sum(server.cpu_times()[:2]) - cpu) / len(messages)


def many_recorders() -> Iterator[Row]:
    def cost(session: str, earlier: int, new_recorders: bool) -> float:
        fill(
            store,
            (
                event | {"producer": f"p-{n:016x}", "n": 1}
                for n, event in enumerate(events(earlier, session=session))
            ),
        )
        start = time.process_time()
        for n, event in enumerate(later):
            sender = (
                {"producer": f"q-{n:016x}", "n": 1}
                if new_recorders
                else {"producer": f"p-{0:016x}", "n": n + 2}
            )
            store.append([event | sender | {"session": session, "id": None}])
        return (time.process_time() - start) / APPENDS

    def run() -> Figures:
        name = os.urandom(4).hex()
        return {"one": cost(f"one-{name}", 1, False), "many": cost(f"many-{name}", RECORDERS, True)}

    later = list(events(APPENDS))
    with tempfile.TemporaryDirectory() as folder, Store(f"sqlite:///{folder}/ledger.db") as store:
        got = typical(run)
    yield Row(
        f"An append after {RECORDERS:,} recorders",
        got["many"],
        "seconds",
        ("after one", got["one"]),
        at_most=1.5,
    )
