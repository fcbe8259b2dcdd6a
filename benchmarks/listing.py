"""`timeline` and `points` as text, beside their `--json`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial

from benchmarks.report import Figures, Row, typical
from benchmarks.workload import events, fill
from ledger.codec import Json
from ledger.store import Store

SHORT, LONG = 20_000, 200_000
# A child's peak memory starts at its parent's, so a small process starts the command.
MEASURING = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "turnledger", *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        with Store(url := f"sqlite:///{folder}/ledger.db") as store:
            for session, count in (("short", SHORT), ("long", LONG)):
                fill(store, map(_in_turns, range(count), events(count, session=session)))
        for command in ("timeline", "points"):
            text, raw, short = (
                typical(partial(_run, url, command, *rest))
                for rest in (["long"], ["long", "--json"], ["short"])
            )
            title = f"`{command}` of {LONG:,} events as text"
            yield Row(f"{title}: CPU", text["cpu"], "seconds", ("`--json`", raw["cpu"]), at_most=3)
            yield Row(
                f"{title}: memory", text["memory"], "bytes", (f"of {SHORT:,}", short["memory"]), at_most=1.2
            )


def _in_turns(number: int, event: Json) -> Json:
    reply = {"role": "assistant", "response_id": f"response-{number}"} if number % 2 else {}
    return event | {"data": event["data"] | reply}


def _run(url: str, *arguments: str) -> Figures:
    printed = subprocess.check_output(
        [sys.executable, "-c", MEASURING, *arguments], env=os.environ | {"TURNLEDGER_DB": url}
    )
    return dict(zip(("cpu", "memory"), map(float, printed.split()), strict=True))
