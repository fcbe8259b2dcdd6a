"""`make faults`. It exits 1 if the ledger differs from what the agents were told."""

import argparse
import io
import os
import random
import signal
import sys
import tempfile
import time
from contextlib import redirect_stderr
from itertools import cycle, islice
from pathlib import Path

import pytest

from tests.faults.check import PROBLEMS
from tests.faults.deployment import LAYOUTS
from tests.faults.faults import FAULTS
from tests.faults.run import run


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=["sqlite", "postgresql"])
    parser.add_argument("--events", type=int, default=100_000, help="in all (default: %(default)s)")
    parser.add_argument("--faults", type=int, default=50, help="in all (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="repeats the faults' order")
    options = parser.parse_args()
    layouts = options.layouts
    if min(options.events, options.faults) < len(layouts):
        parser.error("give at least one event and one fault for each layout")
    for name in [name for name in os.environ if name.startswith("TURNLEDGER_")]:
        del os.environ[name]  # The user's own ledger stays out of it.
    chance, passed = random.Random(options.seed), True
    for place, layout in enumerate(layouts):
        faults = list(islice(cycle(FAULTS[layout]), (options.faults + place) // len(layouts)))
        chance.shuffle(faults)
        print(f"{LAYOUTS[layout]} (seed {options.seed})", flush=True)
        passed &= passes(layout, (options.events + place) // len(layouts), faults)
    print("Passed." if passed else "FAILED.")
    return 0 if passed else 1


def passes(layout, events, faults):
    started, logs, result = time.monotonic(), io.StringIO(), None
    try:
        with tempfile.TemporaryDirectory(prefix="turnledger-faults-") as folder, redirect_stderr(logs):
            result = run(layout, Path(folder), events, faults)
    finally:
        if result is None or result.problems:
            print(logs.getvalue(), file=sys.stderr)  # The servers' logs.
    print(
        f"{len(faults)} faults in {time.monotonic() - started:.0f} s: {result.sent:,} events sent, "
        f"{result.acknowledged:,} acknowledged, {result.stored:,} stored"
    )
    print(", ".join(f"{len(result.problems.get(problem, ()))} {problem}" for problem in PROBLEMS))
    for problem, cases in result.problems.items():
        print(f"  {problem}: {cases[:10]}")
    print(flush=True)
    return not result.problems


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the services are stopped.
    try:
        sys.exit(main())
    except (pytest.skip.Exception, pytest.fail.Exception) as missing:
        sys.exit(f"Cannot run: {missing}.")
