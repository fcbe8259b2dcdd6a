"""The hook on a large transcript that is already stored, beside the hook on an empty one.

Each run is the whole command, timed as Claude Code waits for it. The two take turns, so that a busy machine
slows both alike.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.importing import MB, copies_of, stretch
from benchmarks.report import Row
from ledger.importers import import_paths
from ledger.store import Store

MEGABYTES, RUNS = 100, 5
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
    command = [sys.executable, "-P", "-m", "turnledger", "hook"]
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(payload), env=environment, capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start


def compare(folder: Path) -> Iterator[Row]:
    large, empty, copies = folder / "benchmark.jsonl", folder / "empty.jsonl", copies_of(stretch())
    empty.touch()
    with large.open("wb") as file:
        while file.tell() < MEGABYTES * MB:
            file.write(next(copies))
    more = (line for copy in copies for line in copy.splitlines(keepends=True))
    url = f"sqlite:///{folder}/ledger.db"
    environment = os.environ | {"TURNLEDGER_DB": url, "XDG_STATE_HOME": str(folder)}
    with Store(url) as store:
        import_paths(store, [large])
        for event, lines in CASES:
            pairs = []
            for _ in range(RUNS):
                with large.open("ab") as file:
                    file.writelines(islice(more, lines))
                pairs.append([seconds(event, transcript, environment) for transcript in (empty, large)])
                if import_paths(store, [large]).stored:
                    raise RuntimeError("the hook returned before it had saved the transcript")
            base, stored = map(statistics.median, zip(*pairs, strict=True))
            title = f"{event} hook, {MEGABYTES} MB stored and {lines} new lines"
            yield Row(title, stored, "seconds", ("an empty transcript", base), at_most=2)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from compare(Path(folder))
