"""Time `check` with the eight rules beside `export`, on the same responses.

    python -m benchmarks.check [--responses 100000] [--sessions 1]

Both run as commands, and each figure is the median of three runs. The replies are about 500 characters long.
About half of them break a rule.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from ledger.store import Store

MAX_RATIO, MAX_MEGABYTES = 5, 300
WORDS = "the queue drained after workers restarted and latency fell while one replica stayed behind".split()  # noqa: SIM905
SLIPS = ("\n- check the cache", "\n## Cause", " I think so.", "\n```\nls\n```", " However, it is slow.")


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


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


def measure(arguments: list[str], url: str, output: Path) -> Cost:
    started = time.perf_counter()
    with output.open("wb") as file:
        process = subprocess.Popen(
            [sys.executable, *arguments], stdout=file, env=os.environ | {"TURNLEDGER_DB": url}
        )
        _, status, used = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{' '.join(arguments)} failed")
    kilobytes = used.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(time.perf_counter() - started, used.ru_utime + used.ru_stime, kilobytes / 1000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, default=100_000)
    parser.add_argument("--sessions", type=int, default=1)
    options = parser.parse_args()
    commands = {
        "export": ["-m", "api", "export", "--all"],
        "check": ["-m", "api", "check", "--all", "--preset", "paper", "--json"],
    }
    with tempfile.TemporaryDirectory() as folder:
        url, made = f"sqlite:///{folder}/ledger.db", events(options.responses, options.sessions)
        with Store(url) as store:
            while batch := list(islice(made, 2000)):
                store.append(batch)
        runs = [
            {name: measure(each, url, Path(folder, name)) for name, each in commands.items()}
            for _ in range(3)
        ]
        report = json.loads(Path(folder, "check").read_bytes())
    export, check = (Cost(*map(median, zip(*(run[name] for run in runs), strict=True))) for name in commands)
    violations = sum(rule["fail"] for rule in report["rules"])
    print(f"{report['responses']:,} responses, {violations:,} violations")
    for name, cost in (("export", export), ("check", check)):
        print(f"{name:<7}{cost.seconds:6.2f} s, {cost.cpu:6.2f} s of CPU, {cost.megabytes:4.0f} MB")
    print(
        f"check takes {check.seconds / export.seconds:.1f} times as long "
        f"({check.cpu / export.cpu:.1f} in CPU; target: at most {MAX_RATIO}), "
        f"in {check.megabytes:.0f} MB (target: under {MAX_MEGABYTES})"
    )


if __name__ == "__main__":
    main()
