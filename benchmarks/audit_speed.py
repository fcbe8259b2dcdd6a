"""Time `turnledger audit FILE` against `turnledger import FILE` into an existing, empty ledger.

python -m benchmarks.audit_speed session.jsonl
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.report import Figures, Row, report, seconds, typical


def command(database: str, *arguments: str) -> None:
    environment = os.environ | {"TURNLEDGER_DB": database}
    subprocess.run(
        [sys.executable, "-m", "turnledger", *arguments], env=environment, check=True, capture_output=True
    )


def run(file: str) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        database = f"sqlite:///{folder}/ledger.db"
        command(database, "sessions")  # Creating the tables is no part of an import's time.
        return {name: seconds(command, database, name, file) for name in ("import", "audit")}


def measure(file: str) -> Iterator[Row]:
    got = typical(lambda: run(file))
    yield Row("`audit` of a file", got["audit"], "seconds", ("`import`", got["import"]), at_most=2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    report(measure(parser.parse_args().file))
