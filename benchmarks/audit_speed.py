"""Time `turnledger audit FILE` against `turnledger import FILE` into an existing, empty ledger.

python -m benchmarks.audit_speed session.jsonl
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from statistics import median

TARGET = 2.0


def timed(database: str, *arguments: str) -> tuple[float, float]:
    """Seconds on the clock and of CPU for one whole command."""
    environment = os.environ | {"TURNLEDGER_DB": database}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "api", *arguments], env=environment, check=True, capture_output=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    imports, audits = [], []
    for _ in range(options.runs):
        with tempfile.TemporaryDirectory() as folder:
            database = f"sqlite:///{folder}/ledger.db"
            timed(database, "sessions")  # Creating the tables is no part of an import's time.
            imports.append(timed(database, "import", options.file))
            audits.append(timed(database, "audit", options.file))
    for column, name in enumerate(("clock", "CPU")):
        importing, auditing = (median(run[column] for run in runs) for runs in (imports, audits))
        ratio = f"{auditing / importing:.2f} times; target: at most {TARGET:g}"
        print(f"{name:6} import {importing:.2f} s, audit {auditing:.2f} s: {ratio}")


if __name__ == "__main__":
    main()
