"""Measure speed and size beside the floors and the peers, and end with one Markdown table."""

import argparse
import os
import sys
import traceback
from collections.abc import Iterator
from pkgutil import resolve_name

from benchmarks.report import Row, report

DEFAULT = {
    "ingest": "ingest:into_sqlite",
    "postgresql": "ingest:into_postgresql",
    "burst": "agents:cold_burst",
    "steady": "agents:steady",
    "recorders": "agents:many_recorders",
    "listing": "listing:measure",
    "timeline": "server:timeline",
    "context": "context:measure",
    "traces": "traces:measure",
    "importing": "importing:measure",
    "start": "server:start",
}
BENCHMARKS = DEFAULT | {
    "million": "million:measure",
    "takeover": "takeover:measure",
    "search": "search:measure",
    "refusals": "server:refusals",
    "check": "check:measure",
    "fleet": "fleet:grouped_check",
    "tallies": "fleet:stored_table",
    "policy": "fleet:under_policy",
    "alerts": "fleet:alert_delay",
    "hook": "hook:measure",
    "monitor": "monitor:measure",
    "overview": "overview:measure",
    "pages": "pages:measure",
    "repeats": "repeats:measure",
    "wrapping": "wrapping:measure",
}


def measure(names: list[str], failed: list[str]) -> Iterator[Row]:
    for name in names:
        try:
            yield from resolve_name(f"benchmarks.{BENCHMARKS[name]}")()
        except Exception:  # The other benchmarks' minutes are not lost with it.
            traceback.print_exc()
            failed.append(name)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    others = ", ".join(name for name in BENCHMARKS if name not in DEFAULT)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"default: {', '.join(DEFAULT)}; also {others}"
    )
    names = parser.parse_args().names or list(DEFAULT)
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(BENCHMARKS)}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Installed programs start from cached bytecode.
    failed: list[str] = []
    report(measure(names, failed))
    if failed:
        sys.exit(f"could not be measured: {', '.join(failed)}")


if __name__ == "__main__":
    main()
