"""Importing a large Claude Code transcript, beside a bare `orjson.loads` pass over the same file.

Each import runs in a process of its own, so that its peak memory is its own. Times leave out the start of
Python and the creation of the database.
"""

import argparse
import gc
import random
import re
import resource
import string
import tempfile
import uuid
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import orjson

from benchmarks.report import Figures, Row, report, seconds, typical
from ledger.importers import import_paths
from ledger.store import Store
from tests.support.transcripts import Claude

MB = 1_000_000
_IDS = re.compile(rb'(?<=")[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-)|(?<="toolu_)|(?<="msg_)')
"""Where a copy's number goes: into each uuid, call id and response id."""


def stretch() -> bytes:
    """150 steps and a compaction, with the mix of records that real transcripts have."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(5000)]

    def prose(length: int) -> str:
        return "\n".join(" ".join(rng.choices(words, k=10)) for _ in range(length // 10))

    def id() -> str:
        return str(uuid.UUID(int=rng.getrandbits(128)))

    file = Claude("benchmark", cwd="/home/user/project", version="2.1.0", gitBranch="main", isSidechain=False)
    for step in range(150):
        if step % 15 == 0:
            file.user(prose(40), uuid=id())
        call, usage = f"toolu_{id()}", {"input_tokens": 1000 * step, "output_tokens": 200}
        response = {"response": f"msg_{id()}", "usage": usage}
        file.assistant(
            {"type": "thinking", "thinking": prose(80), "signature": "s" * 600}, uuid=id(), **response
        )
        file.assistant(prose(30), uuid=id(), **response)
        file.call(call, prose(20), uuid=id(), **response)
        for _ in range(2):
            file.linked("progress", uuid=id(), data={"type": "hook_progress", "command": prose(10)})
        output = prose(int(rng.expovariate(1 / 500)))
        file.result(call, output, uuid=id(), toolUseResult={"stdout": output, "stderr": ""})
    file.boundary(id())
    file.user(prose(1500), uuid=id(), isCompactSummary=True)
    return b"".join(file.lines())


def copies_of(sample: bytes) -> Iterator[bytes]:
    """The sample again and again with other ids, as one session that goes on."""
    sample = re.sub(rb'"sessionId": ?"[^"]*"', b'"sessionId":"benchmark"', sample.rstrip() + b"\n")
    pieces = _IDS.split(sample.replace(b'"parentUuid":null', b'"parentUuid":"earlier"'))
    for number in count():
        yield (b"%08x" % number).join(pieces)


def run(path: Path, more: bytes) -> Figures:
    def parse() -> None:
        with path.open("rb") as file:
            for line in file:
                orjson.loads(line)

    size = path.stat().st_size
    with tempfile.TemporaryDirectory() as folder, Store(f"sqlite:///{folder}/ledger.db") as store:
        gc.freeze()  # As `turnledger import` does.
        figures = {"parse": seconds(parse), "import": seconds(import_paths, store, [path])}
        figures["unchanged"] = seconds(import_paths, store, [path])
        with path.open("ab") as file:
            file.write(more)
            file.flush()
            figures["grown"] = seconds(import_paths, store, [path])
            file.truncate(size)
    return figures | {"peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024}


def measure(megabytes: int = 100, sample: Path | None = None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path, copies = (
            Path(folder, "transcript.jsonl"),
            copies_of(sample.read_bytes() if sample else stretch()),
        )
        with path.open("wb") as file:
            while file.tell() < megabytes * MB:
                file.write(next(copies))
        more = b"".join(next(copies).splitlines(keepends=True)[:20])
        # A spawned child would report its parent's peak as its own.
        with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
            got = typical(lambda: pool.submit(run, path, more).result())
    title = f"Import of a {megabytes:,} MB transcript"
    yield Row(title, got["import"], "seconds", ("`orjson.loads` pass", got["parse"]), at_most=20)
    yield Row(f"{title}: peak memory", got["peak"], "bytes", at_most=400e6)
    yield Row(f"{title}: again, unchanged", got["unchanged"], "seconds")
    yield Row(f"{title}: again, 20 lines longer", got["grown"], "seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100], help="for example: 100 1000")
    parser.add_argument("--sample", type=Path, help="a real transcript to repeat, in place of a made-up one")
    options = parser.parse_args()
    report(row for megabytes in options.megabytes for row in measure(megabytes, options.sample))
