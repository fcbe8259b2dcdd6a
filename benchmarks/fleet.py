"""A grouped check of 20,000 sessions, their stored table, and the monitor under a policy of 20 rules."""

import json
import random
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import datetime
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

from api.monitor.checks import Checks
from api.monitor.tallies import fleet
from benchmarks.check import cost
from benchmarks.monitor import catch_up
from benchmarks.pipeline import pipeline, serving
from benchmarks.report import Row, medians, typical_seconds
from benchmarks.workload import SESSIONS, fill, texts
from ledger.clock import now
from ledger.codec import Json
from ledger.rules import with_presets
from ledger.settings import Settings
from ledger.store import Store
from ledger.wiring import Wiring
from tests.support.services import eventually

FLEET, INGESTED = 20_000, 75_000
RATE, SECONDS, LIVE_SESSIONS = 200, 20, 100
SENDERS = 4
"""It divides the sessions, so that each keeps to one sender and its events stay in order."""
CAP = {"id": "cap", "kind": "omission", "call": {"tool": "refund", "where": {"amount": {"gt": 500}}}}
VERIFY = {"id": "verify", "kind": "omission", "call": {"tool": "refund"}, "unless_after": {"tool": "verify"}}
POLICY = [
    CAP,
    VERIFY | {"applies_to": {"agent": "support"}},
    *(rule.model_dump(exclude_defaults=True) for rule in with_presets((), ["security"])),
    *({"id": f"word-{n}", "kind": "omission", "reply": rf"(?i)\bguarantee{n}\b"} for n in range(7)),
    *({"id": f"ask-{n}", "kind": "approval", "call": {"tool": f"delete_{n}"}} for n in range(7)),
]

Step = tuple[str, Json]


def turn(text: str, amount: int) -> Iterator[Step]:
    yield "message", {"role": "user", "content": text[:200]}
    for name, arguments in (("verify", {"name": text[:20]}), ("refund", {"amount": amount})):
        yield "tool_call", {"call_id": name, "name": name, "arguments": arguments}
        yield "tool_result", {"call_id": name, "content": text}
    yield "message", {"role": "assistant", "content": text}


def interleaved(sessions: int, count: int) -> list[tuple[int, Step]]:
    """Sessions that take turns to send an event. One refund in twenty breaks the cap."""
    chance, prose = random.Random(0), texts(1000)

    def session() -> Iterator[Step]:
        yield "session", {"agent": "support"}
        while True:
            yield from turn(chance.choice(prose), 900 if chance.random() < 0.05 else 90)

    running = [session() for _ in range(sessions)]
    return [(number % sessions, next(running[number % sessions])) for number in range(count)]


def fleet_events(sessions: int) -> Iterator[Json]:
    for number, text in enumerate(texts(sessions)):
        about = {"agent": "support", "labels": {"version": number % 10}}
        steps = [("session", about), *turn(text, 900 if number % 10 == 7 else 90)]
        when = now(-number * 300)
        yield from (
            {"session": f"s{number}", "type": type, "time": when, "data": data} for type, data in steps
        )


def write_rules(folder: str, rules: list[Any]) -> str:
    Path(folder, "rules.json").write_text(json.dumps(rules))
    return f"{folder}/rules.json"


def grouped_check(sessions: int = FLEET) -> Iterator[Row]:
    # A child of this process would report this one's peak memory as its own.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        with Store(url := f"sqlite:///{folder}/ledger.db") as store:
            fill(store, fleet_events(sessions))
        command = "check", "--all", "--rules", write_rules(folder, POLICY[:4]), "--json"
        flags = (), ("--by", "version", "--by", "week")
        plain, grouped = (pool.submit(cost, url, *command, *each).result() for each in flags)
    title = f"`check --by version --by week` of {sessions:,} sessions"
    yield Row(title, grouped["seconds"], "seconds", ("without `--by`", plain["seconds"]), at_most=1.3)
    yield Row(f"{title}: memory", grouped["memory"], "bytes", at_most=300e6)


def stored_table(sessions: int = FLEET) -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict("os.environ", TURNLEDGER_RULES=write_rules(folder, POLICY)),
    ):
        wiring = Wiring(Settings(db=f"sqlite:///{folder}/ledger.db"))
        with wiring.store as store:
            fill(store, fleet_events(sessions))
            catch_up(Checks(wiring))
            took = typical_seconds(lambda: fleet(store, ["version", "week"]))
    yield Row(f"The monitor's table of {len(POLICY)} rules and {sessions:,} sessions", took, "seconds")


def under_policy() -> Iterator[Row]:
    steps = interleaved(SESSIONS, INGESTED)
    rates = medians({monitor: ingest_rate(steps, monitor) for monitor in ("true", "false")} for _ in range(3))
    title = f"Ingest under a policy of {len(POLICY)} rules"
    yield Row(title, rates["true"], "per second", ("no monitor", rates["false"]), at_least=0.8)


def ingest_rate(steps: list[tuple[int, Step]], monitor: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        url, rules = f"sqlite:///{folder}/ledger.db", write_rules(folder, POLICY)
        with pipeline(url, Path(folder), rules=rules, monitor=monitor) as line:

            def record() -> None:
                for session, step in steps:
                    line.recorders[session].record(*step)

            start = time.perf_counter()
            threading.Thread(target=record).start()
            eventually(lambda: line.readable() >= len(steps), seconds=300)
            return len(steps) / (time.perf_counter() - start)


def alert_delay() -> Iterator[Row]:
    """Each event comes in a request of its own, which is the most work for the server."""
    steps, sent = interleaved(LIVE_SESSIONS, RATE * SECONDS), dict[tuple[str, int], float]()
    with tempfile.TemporaryDirectory() as folder:
        rules = write_rules(folder, POLICY)
        with serving(f"sqlite:///{folder}/ledger.db", nats="off", rules=rules) as server:
            start = time.time()

            def send(sender: int) -> None:
                for number in range(sender, len(steps), SENDERS):
                    session, (type, data) = steps[number]
                    time.sleep(max(start + number / RATE - time.time(), 0))
                    if data.get("arguments") == {"amount": 900}:
                        sent[f"s{session}", number // LIVE_SESSIONS + 1] = time.time()
                    event = {"session": f"s{session}", "type": type, "data": data}
                    server.http.post("/v1/events", json=event).raise_for_status()

            with ThreadPoolExecutor(SENDERS) as pool:
                list(pool.map(send, range(SENDERS)))
            rate = len(steps) / (time.time() - start)

            def all_raised() -> list[Json]:
                items = server.http.get("/v1/alerts?kind=violation&limit=1000").json()["items"]
                return items if len(items) >= len(sent) else []

            alerts = eventually(all_raised, seconds=120)
    delays = (datetime.fromisoformat(a["created"]).timestamp() - sent[a["session"], a["seq"]] for a in alerts)
    yield Row(
        f"The slowest of {len(sent)} alerts, at {rate:.0f} events a second",
        max(delays),
        "seconds",
        at_most=10,
    )
