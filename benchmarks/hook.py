"""The hook on a large transcript that is already stored, beside the hook on an empty one.

Each run is the whole command, timed as Claude Code waits for it. The two take turns, so that a busy machine
slows both alike.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from benchmarks.importing import MB, copies_of, stretch
from ledger.importers import import_paths
from ledger.store import Store

TARGET_RATIO = 2
CASES = (("Stop", 0), ("Stop", 20), ("PreCompact", 20), ("SessionStart", 0), ("PostCompact", 0))
"""Each event, with how many lines the transcript gains before it."""


def seconds(event: str, transcript: Path, environment: dict[str, str]) -> float:
    payload = {
        "hook_event_name": event,
        "session_id": transcript.stem,
        "transcript_path": str(transcript),
        "source": "compact",
        "compact_summary": "Work goes on.",
    }
    command = [sys.executable, "-P", "-m", "api", "hook"]
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(payload), env=environment, capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start


def measure(folder: Path, sample: bytes, megabytes: int, runs: int) -> None:
    large, empty, copies = folder / "benchmark.jsonl", folder / "empty.jsonl", copies_of(sample)
    empty.touch()
    with large.open("wb") as file:
        while file.tell() < megabytes * MB:
            file.write(next(copies))
    more = (line for copy in copies for line in copy.splitlines(keepends=True))
    url = f"sqlite:///{folder}/ledger.db"
    environment = os.environ | {"TURNLEDGER_DB": url, "XDG_STATE_HOME": str(folder)}
    with Store(url) as store:
        print(f"{megabytes:,} MB, {import_paths(store, [large]).stored:,} events; medians of {runs} runs")
        for event, lines in CASES:
            pairs = []
            for _ in range(runs):
                with large.open("ab") as file:
                    file.writelines(islice(more, lines))
                pairs.append([seconds(event, transcript, environment) for transcript in (empty, large)])
                if import_paths(store, [large]).stored:
                    raise SystemExit("the hook returned before it had saved the transcript")
            base, stored = map(statistics.median, zip(*pairs, strict=True))
            print(
                f"  {event:12} {lines:2} new lines: empty {base:5.2f} s, stored {stored:5.2f} s,"
                f" {stored / base:.2f} times (target: at most {TARGET_RATIO})",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--sample", type=Path, help="a real transcript to repeat, in place of a made-up one")
    arguments = parser.parse_args()
    sample = arguments.sample.read_bytes() if arguments.sample else stretch()
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), sample, arguments.megabytes, arguments.runs)


if __name__ == "__main__":
    main()
