"""Many slow agents on PostgreSQL: each event is a message of its own, for another of 100,000 sessions."""

import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from nats.aio.client import Client

from benchmarks.pipeline import Pipeline, pipeline
from benchmarks.report import Figures, Row, typical
from benchmarks.workload import events, fill
from ledger.codec import dumps
from ledger.destination import Destination
from ledger.store import Store
from ledger.stream.connection import run_once
from ledger.stream.names import shard_of, subject_of
from tests.support.services import Postgres

AGENTS, EVENTS = 100_000, 20_000
POLL_SECONDS = 0.25
"""Counting what is readable sums a row of every session."""


def measure() -> Iterator[Row]:
    cluster = Postgres()
    try:
        with Store(url := cluster.new_database()) as store:
            fill(store, ({"session": f"agent-{n}", "type": "session", "data": {}} for n in range(AGENTS)))
        with tempfile.TemporaryDirectory() as name, pipeline(url, Path(name)) as line:
            got = typical(lambda: burst(line))
    finally:
        cluster.remove()
    title = f"One-event messages of {AGENTS:,} sessions"
    yield Row(f"{title}: ingest", got["rate"], "per second")
    yield Row(f"{title}: server's CPU for each", got["cpu"], "seconds")


def burst(line: Pipeline) -> Figures:
    async def publish(client: Client) -> None:
        for subject, body in messages:
            await client.publish(subject, body)
        await client.flush()

    names = [f"agent-{number}" for number in random.sample(range(AGENTS), EVENTS)]
    messages = [
        (subject_of(shard_of(name)), dumps(event | {"session": name, "id": None, "producer": name, "n": 1}))
        for name, event in zip(names, events(EVENTS), strict=True)
    ]
    before, server = line.readable(), psutil.Process(line.server.process.pid)
    start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    run_once(Destination.of(line.nats), lambda connection: publish(connection.client))
    while line.readable() < before + EVENTS:
        time.sleep(POLL_SECONDS)
    return {
        "rate": EVENTS / (time.perf_counter() - start),
        "cpu": (sum(server.cpu_times()[:2]) - cpu) / EVENTS,
    }
