"""Time `check` with the eight rules beside `export`, on the same responses.

    python -m benchmarks.check [--responses 100000] [--sessions 1]

Both run as commands, and each figure is the median of three runs. The replies are about 500 characters long.
About half of them break a rule.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from benchmarks.report import Figures, Row, report, typical
from benchmarks.workload import fill
from ledger.store import Store

RESPONSES = 100_000
WORDS = "the queue drained after workers restarted and latency fell while one replica stayed behind".split()  # noqa: SIM905
SLIPS = ("\n- check the cache", "\n## Cause", " I think so.", "\n```\nls\n```", " However, it is slow.")


def events(responses: int, sessions: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(0)
    for number in range(responses):
        body = " ".join(chance.choices(WORDS, k=70)) + "".join(
            slip for slip in SLIPS if chance.random() < 0.1
        )
        reply = f"STATUS: INC-48213 {body}" + (" [AUDIT-OK]" if chance.random() < 0.9 else "")
        for role, content in (("user", " ".join(chance.choices(WORDS, k=15))), ("assistant", reply)):
            data = {"role": role, "content": content}
            yield {"session": f"s{number * sessions // responses}", "type": "message", "data": data}


def cost(url: str, *arguments: str) -> Figures:
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        command = [sys.executable, "-m", "turnledger", *arguments]
        process = subprocess.Popen(command, stdout=output, env=os.environ | {"TURNLEDGER_DB": url})
        _, status, used = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise RuntimeError(f"{' '.join(arguments)} failed")
    memory = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": time.perf_counter() - started, "memory": memory}


def measure(responses: int = RESPONSES, sessions: int = 1) -> Iterator[Row]:
    # A child of this process would report this one's peak memory as its own.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        with Store(url := f"sqlite:///{folder}/ledger.db") as store:
            fill(store, events(responses, sessions))
        export = typical(lambda: pool.submit(cost, url, "export", "--all").result())
        check = typical(
            lambda: pool.submit(cost, url, "check", "--all", "--preset", "paper", "--json").result()
        )
    title = f"`check` of {responses:,} responses"
    yield Row(title, check["seconds"], "seconds", ("`export`", export["seconds"]), at_most=5)
    yield Row(f"{title}: memory", check["memory"], "bytes", at_most=300e6)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, default=RESPONSES)
    parser.add_argument("--sessions", type=int, default=1)
    report(measure(**vars(parser.parse_args())))
