"""Time `turnledger repeats` on 500 transcripts, in place and in the ledger, against their import.

The sessions are short and mostly talk, which is the worst case: 20 prompts and 40 calls in each.
"""

import random
import string
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.audit_speed import command
from benchmarks.report import Figures, Row, report, seconds, typical
from tests.support.transcripts import Claude

SESSIONS = 500
PROMPTS = (
    "Can you add a {} to the {} page? It should use the {}.",
    "Don't touch the {} module, and use {} instead of {}.",
    "the {} still fails when the {} is {}, why?",
    "Always run the {} tests before you commit.",
    "commit and push",
    "yes, thanks",
)


def write_sessions(folder: Path) -> None:
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9))) for _ in range(2000)]
    for number in range(SESSIONS):
        file = Claude(f"session-{number}", cwd=f"/work/project-{number % 3}")
        for turn in range(20):
            file.user(rng.choice(PROMPTS).format(*rng.choices(words, k=3)))
            for call in (f"call-{turn}-a", f"call-{turn}-b"):
                file.call(call, " ".join(rng.choices(words, k=5)))
                file.result(call, " ".join(rng.choices(words, k=100)))
            file.assistant(" ".join(rng.choices(words, k=40)))
        file.write(folder / f"{file.session}.jsonl")


def run(transcripts: str) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        database = f"sqlite:///{folder}/ledger.db"
        command(database, "sessions")  # Creating the tables is no part of an import's time.
        return {
            "in place": seconds(command, database, "repeats", transcripts),
            "import": seconds(command, database, "import", transcripts),
            "in the ledger": seconds(command, database, "repeats"),
        }


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        write_sessions(Path(folder))
        got = typical(lambda: run(folder))
    for where in ("in place", "in the ledger"):
        name = f"`repeats` of {SESSIONS} sessions {where}"
        yield Row(name, got[where], "seconds", ("`import`", got["import"]), at_most=2)


if __name__ == "__main__":
    report(measure())
