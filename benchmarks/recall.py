"""How often `recall` finds the event that answers a question.

    python -m benchmarks.recall ../shared/corpus/compactions/sessions [--misses]

`recall_questions.tsv` is model-labelled: a model was shown events drawn at random from before each session's
last compaction, and wrote a question for each. Another event may answer as well, and counts as a miss.
The ranking was adjusted on the odd sessions only.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from pathlib import Path

from ledger.importers import import_paths
from ledger.store import Store
from probes.recall.question import Question
from probes.recall.search import MAX_HITS, search


def score(store: Store, show_misses: bool) -> None:
    ranks = defaultdict(list)
    with Path(__file__).with_name("recall_questions.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            hits = search(store, Question(row["question"]), store.session(row["session"]), None).hits
            seqs = [str(hit.note.event.seq) for hit in hits]
            rank = seqs.index(row["seq"]) + 1 if row["seq"] in seqs else MAX_HITS + 1
            ranks["odd" if int(row["session"][1:]) % 2 else "even"].append(rank)
            if show_misses and rank > 3:
                print(*row.values(), "gave", *seqs)
    for half, found in ranks.items():
        counts = (f"{sum(rank <= top for rank in found)} in the first {top}" for top in (1, 3, MAX_HITS))
        print(f"{half} sessions, {len(found)} questions: {', '.join(counts)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("--misses", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Store(f"sqlite:///{folder}/ledger.db") as ledger:
        import_paths(ledger, [given.sessions])
        score(ledger, given.misses)
