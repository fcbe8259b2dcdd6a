"""The server: start, idle memory, reading over HTTP, refusals, and what search costs and takes.

Events are 1 kB. Every figure is the median of several runs.
"""

import argparse
import os
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import orjson
import psutil

from api.http.limits import MAX_BATCH_EVENTS, MAX_EVENTS_BODY, MIB
from benchmarks.ingest import event, ingest, pipeline, seconds, texts
from ledger.search import index_steps, search
from ledger.store import Store
from tests.support.server import Server

TIMELINE = 10_000
RUNS = 5


def typical(work: Callable[[], object]) -> float:
    return statistics.median(seconds(work) for _ in range(RUNS))


def show(title: str, figure: str) -> None:
    print(f"{title:<44}{figure}", flush=True)


def fill(store: Store, contents: list[str], **fields: str) -> None:
    for start in range(0, len(contents), 1000):
        numbered = enumerate(contents[start : start + 1000], start)
        store.append(event(number, text) | fields for number, text in numbered)


@contextmanager
def serving(url: str, prefix: tuple[str, ...] = (), nats: str = "off") -> Iterator[Server]:
    server = Server(prefix=prefix, db=url, nats=nats, nats_port=0, search_index="off").start()
    try:
        yield server
    finally:
        server.stop()


def start_and_idle(url: str) -> None:
    runs = []
    for _ in range(3):
        began = time.perf_counter()
        with serving(url, nats="") as server:
            took, process = time.perf_counter() - began, psutil.Process(server.process.pid)
            cpu = sum(process.cpu_times()[:2])
            time.sleep(2)
            runs.append((took, cpu, sum(one.memory_info().rss for one in [process, *process.children()])))
    took, cpu, memory = map(statistics.median, zip(*runs, strict=True))
    show("Start, until it answers", f"{took:.2f} s ({cpu:.2f} s of CPU)  target 3 s")
    show("Idle memory, with nats-server", f"{memory / 1e6:.0f} MB  target 170 MB")


def timeline(server: Server, file: Path) -> None:
    def over_http() -> None:
        for after in range(0, TIMELINE, 1000):
            server.http.get(f"/v1/sessions/long/events?limit=1000&after={after}").raise_for_status()

    def bare() -> None:
        with closing(sqlite3.connect(file)) as connection:
            rows = connection.execute(
                "SELECT seq, id, type, received, data FROM events WHERE session = 'long'"
            )
            orjson.dumps([(*row[:4], orjson.Fragment(row[4])) for row in rows])

    ours, floor = typical(over_http), typical(bare)
    figures = f"{ours * 1e3:.0f} ms  bare rows in process {floor * 1e3:.0f} ms  ratio {ours / floor:.1f}"
    show(f"Timeline of {TIMELINE:,} events over HTTP", figures)


def session_list(server: Server, store: Store) -> None:
    events = sum(session.events for session in store.sessions())
    took = typical(lambda: server.http.get("/v1/sessions").raise_for_status())
    show(f"Session list at {events:,} events", f"{took * 1e3:.1f} ms")


def searching(store: Store, file: Path) -> None:
    def absent() -> None:
        list(search(store, "unheard-of"))

    scan, building = seconds(absent), seconds(lambda: list(index_steps(store)))
    with closing(sqlite3.connect(file)) as connection:
        sizes = "SELECT sum(length(signature)), (SELECT sum(length(data)) FROM events) FROM search_blocks"
        index, data = connection.execute(sizes).fetchone()
    show(
        f"Search of {data / 1e6:.0f} MB for a rare word",
        f"{typical(absent) * 1e3:.0f} ms  unindexed {scan:.1f} s",
    )
    show("Building the index", f"{data / building / 1e6:.0f} MB/s  size {index / data:.2f} of the data")


def refusals(url: str) -> None:
    one = b'{"session":"s","type":"other","data":%b}'
    bodies = {
        "body size": b" " * (MAX_EVENTS_BODY + 1),
        "event size": one % (b'"%b"' % (b"x" * 65 * MIB)),
        "nesting": one % (b"[" * 10**6 + b"]" * 10**6),
        "events in a batch": b"[%b]" % b",".join([one % b"{}"] * (MAX_BATCH_EVENTS + 1)),
        "JSON values": b"[%b0]" % (b"[]," * 25_000_000),
    }
    with serving(url, ("prlimit", "--as=1000000000")) as server:

        def post(body: bytes) -> None:
            answer = server.http.post("/v1/events", content=body)
            if answer.status_code not in (400, 413) and not answer.json().get("rejected"):
                raise SystemExit(f"not refused: {answer.text[:200]}")

        for limit, body in bodies.items():
            show(f"Refusal under 1 GB: {limit}", f"{typical(partial(post, body)):.2f} s  target 1 s")


def cost_to_ingest(contents: list[str]) -> None:
    def run(index: str) -> dict[str, float]:
        os.environ["TURNLEDGER_SEARCH_INDEX"] = index
        with tempfile.TemporaryDirectory() as name, pipeline(f"sqlite:///{name}/l.db", Path(name)) as line:
            return ingest(line, contents)

    pairs = [(run("on"), run("off")) for _ in range(3)]
    rate, cpu = (statistics.median(on[key] / off[key] for on, off in pairs) for key in ("rate", "cpu"))
    show("Ingest with the index against without", f"rate {rate:.2f}  CPU {cpu:.2f}  target: rate 0.9")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--no-ingest", action="store_true", help="skip the slow comparison of ingest rates")
    options = parser.parse_args()
    contents = texts(options.events)
    with tempfile.TemporaryDirectory() as name:
        file = Path(name, "ledger.db")
        with Store(url := f"sqlite:///{file}") as store:
            fill(store, texts(TIMELINE), session="long")
            fill(store, contents[:1000])
            start_and_idle(url)
            with serving(url) as server:
                timeline(server, file)
                session_list(server, store)
                fill(store, contents)
                session_list(server, store)
            searching(store, file)
            refusals(url)
    if not options.no_ingest:
        cost_to_ingest(contents)


if __name__ == "__main__":
    main()
