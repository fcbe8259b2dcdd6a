"""The CPU time that the monitor takes, beside that of storing the same events."""

import tempfile
import time
from collections.abc import Callable, Iterator

from api.monitor.audits import Audits
from api.monitor.checks import Checks
from api.monitor.task import Task
from benchmarks.report import Row
from ledger.codec import Json
from ledger.settings import Settings
from ledger.wiring import Wiring

SESSIONS, LONG, LOOKS = 5000, 5000, 50
RULE = {"id": "no-migrations", "kind": "omission", "call": {"arguments": "migrations/"}}


def turn(session: str) -> list[Json]:
    events = {
        "message": {"role": "user", "content": "Go on with the next file."},
        "tool_call": {
            "call_id": "c",
            "name": "edit",
            "arguments": {"path": "app.py", "text": "x = 1\n" * 40},
        },
        "tool_result": {"call_id": "c", "content": "Edited app.py. " * 20},
    }
    return [{"session": session, "type": type, "data": data} for type, data in events.items()]


def cpu(work: Callable[..., object], *arguments: object) -> float:
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def catch_up(*tasks: Task) -> None:
    for task in tasks:
        while task.step():
            pass


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        wiring = Wiring(Settings(db=f"sqlite:///{folder}/ledger.db"))
        store, checks, audits = wiring.store, Checks(wiring), Audits(wiring)
        store.append(event for number in range(SESSIONS) for event in turn(f"plain-{number}"))
        catch_up(checks, audits)
        idle = sum(cpu(catch_up, checks, audits) for _ in range(LOOKS)) / LOOKS
        yield Row(f"A pass over {SESSIONS:,} active sessions without rules", idle, "seconds")

        batch = [{"session": "long", "type": "constraint", "data": RULE}, *turn("long") * LONG]
        storing, checking = cpu(store.append, batch), cpu(catch_up, checks)
        yield Row(f"Checking {len(batch):,} events", checking, "seconds", ("storing them", storing))

        looks = 0.0
        for _ in range(LOOKS):
            store.append(turn("long"))
            looks += cpu(catch_up, checks) / LOOKS
        yield Row("A pass that also checks one more turn of that session", looks, "seconds")
        store.close()
