"""Score the audit without a model on labelled compactions.

    python -m benchmarks.audit_accuracy directives.jsonl [--part development] [--misses]

Each line has `human_messages`, `carried_messages`, the `compacted_context`, and labelled `directives` and
`carried_directives`. Four compactions are held out: look at the misses of the development part only.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from ledger.context import MemoryLog
from probes.audit import AuditItem, audit_session

Row = dict[str, Any]
HELD_OUT = ("cc-1284c0-L884", "cc-266b3f-L695", "cc-de1ed5-L341", "pi-ffae83-L629")
LOSS = ("lost", "weakened")


def audited(row: Row) -> list[AuditItem]:
    log = MemoryLog()
    carried = [message["text"] for message in row["carried_messages"]]
    for text in carried:
        log.add("message", {"role": "user", "content": text})
    if carried:  # The labels say that these survived an earlier compaction, whose text is not given.
        log.add("compaction", {"summary": "\n".join(carried)})
    for message in row["human_messages"]:
        log.add("message", {"role": "user", "content": message["text"]})
    log.add("compaction", {"summary": row["compacted_context"]})
    return audit_session(log).compactions[-1].items


def overlap(item: AuditItem, label: Row) -> float:
    """The share of a labelled directive's words that the item's quote has."""
    wanted, found = (set(re.findall(r"\w+", text.lower())) for text in (label["quote"], item.quote))
    return len(wanted & found) / len(wanted)


def score(rows: list[Row], misses: bool) -> None:
    count, sizes = Counter[str](), []
    for row in rows:
        items, labels = audited(row), [*row["directives"], *row["carried_directives"]]
        sizes.append(len(items))
        for label in labels:
            best = max(items, key=lambda item: overlap(item, label), default=None)
            found = best if best and overlap(best, label) >= 0.5 else None
            side, flagged = (
                "loss" if label["status"] in LOSS else "kept",
                bool(found and found.status in LOSS),
            )
            count.update({"labels": 1, "found": bool(found), side: 1, f"{side} flagged": flagged})
            if misses and (not found or flagged != (side == "loss")):
                got = f"{found.status}: {found.reason} {found.evidence!r}" if found else "not found"
                print(f"  {row['id']} {label['status']} {label['quote']!r}\n      {got}")
        for item in items:
            if item.status == "lost":
                true = any(label["status"] in LOSS and overlap(item, label) >= 0.5 for label in labels)
                count.update({"lost items": 1, "lost true": true})
                if misses and not true:
                    print(f"  {row['id']} falsely lost {item.quote!r}: {item.reason}")
            elif item.status == "invented":
                count.update(
                    {
                        "invented": 1,
                        "invented true": any(overlap(item, each) >= 0.5 for each in _credited(row)),
                    }
                )
        count["misattributed"] += len(row["misattributed"])
    for name, part, whole, target in [
        ("directives found", "found", "labels", "at least 80%"),
        ("losses reported", "loss flagged", "loss", "at least 65%"),
        ("kept ones called lost or weakened", "kept flagged", "kept", "at most 10%"),
        ("`lost` items that are true", "lost true", "lost items", "at least 60%"),
        ("misattributions found", "invented true", "misattributed", "none"),
        ("`invented` items that are labelled", "invented true", "invented", "none"),
    ]:
        ratio = f"{count[part] / count[whole]:.0%}" if count[whole] else "-"
        print(f"{name:36} {count[part]:3} of {count[whole]:3} {ratio:>5}   target: {target}")
    print(f"{'items for a median compaction':36} {median(sizes):16g}   target: at most 10")


def _credited(row: Row) -> list[Row]:
    return [{"quote": next(iter(entry.values()))} for entry in row["misattributed"]]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--part", choices=["development", "held-out", "all"], action="append")
    parser.add_argument("--misses", action="store_true", help="print each disagreement with a label")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.corpus.read_bytes().splitlines() if line.strip()]
    for part in options.part or ["development", "held-out", "all"]:
        chosen = [row for row in rows if part == "all" or (row["id"] in HELD_OUT) == (part == "held-out")]
        print(f"\n{part}: {len(chosen)} compactions")
        score(chosen, options.misses)


if __name__ == "__main__":
    main()
