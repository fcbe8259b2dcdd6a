"""The same events in other products. Each figure is a median of three runs, measured once in a process."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal

import httpx
import psutil

from benchmarks.peers.environments import ENVIRONMENT, install, python_of, run_script
from benchmarks.pipeline import resident
from benchmarks.report import Figures, typical
from benchmarks.workload import CONTEXT_EVENTS, EVENT_BYTES, TIMELINE_EVENTS, events, random_points
from tests.support.services import Postgres, eventually, free_port

__all__ = ["IDLE_SECONDS", "eventsourcing", "install", "langgraph", "mlflow", "mlflow_server"]

IDLE_SECONDS = 2
"""How long after its start a server's memory is read."""


@cache
def eventsourcing(cluster: Postgres | None = None) -> Figures:
    sent = list(events(10_000))

    def run() -> Figures:
        with tempfile.TemporaryDirectory() as folder:
            url = cluster.new_database() if cluster else f"{folder}/events.db"
            figures = run_script("eventsourcing", database=url, events=sent)
            return figures | {"disk": disk(folder, len(sent))}

    return typical(run)


@cache
def langgraph(state: Literal["messages", "dicts", "deltas"], *, long: bool) -> Figures:
    """One long session that is then read at random points, or else 50 short ones."""
    sent = list(events(CONTEXT_EVENTS, session="long") if long else events(1000))

    def run() -> Figures:
        with tempfile.TemporaryDirectory() as folder:
            file, points = f"{folder}/graph.db", random_points() if long else []
            figures = run_script("langgraph", file=file, state=state, events=sent, points=points)
            return figures | {"disk": disk(folder, len(sent))}

    return typical(run)


@cache
def mlflow() -> Figures:
    """The first start creates the tables and stores the timeline. The three that count follow it."""

    def run() -> Figures:
        began = time.perf_counter()
        with mlflow_server(folder) as (url, pid):
            figures = {"start": time.perf_counter() - began}
            time.sleep(IDLE_SECONDS)
            figures["memory"] = resident(pid)
            figures |= run_script("mlflow", url=url, read=["long", TIMELINE_EVENTS])
            stored.append(len(sent))
            return figures | run_script("mlflow", url=url, events=sent, run=len(stored))

    sent, stored = list(events(2500)), [TIMELINE_EVENTS]
    with tempfile.TemporaryDirectory() as folder:
        with mlflow_server(folder) as (url, _):
            run_script("mlflow", url=url, events=list(events(TIMELINE_EVENTS, session="long")))
        return typical(run) | {"disk": disk(folder, sum(stored))}


@contextmanager
def mlflow_server(folder: str) -> Iterator[tuple[str, int]]:
    """One worker and no job runner, which is MLflow at its smallest and quickest to start."""

    def answers() -> bool:
        if process.poll() is not None:
            log.seek(0)
            raise RuntimeError(f"MLflow ended:\n{log.read().decode()}")
        with suppress(httpx.TransportError):
            return client.get("/health").is_success
        return False

    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [python_of("mlflow"), "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--workers", "1", "--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
    with tempfile.TemporaryFile() as log, httpx.Client(base_url=url, trust_env=False) as client:
        process = psutil.Popen(
            command, cwd=folder, env=os.environ | ENVIRONMENT, stdout=log, stderr=subprocess.STDOUT
        )
        try:
            eventually(answers, seconds=600)
            yield url, process.pid
        finally:
            with suppress(psutil.NoSuchProcess):
                family = [*process.children(recursive=True), process]
                for member in family:
                    member.kill()
                psutil.wait_procs(family, 10)


def disk(folder: str, events: int) -> float:
    """Bytes on disk for each byte of events."""
    return sum(file.stat().st_size for file in Path(folder).glob("*.db")) / (events * EVENT_BYTES)
