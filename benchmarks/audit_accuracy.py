"""Score the audit without a model on labelled compactions.

    python -m benchmarks.audit_accuracy directives.jsonl [--misses]

Each line has `human_messages`, `carried_messages`, the `compacted_context`, and labelled `directives` and
`carried_directives`. Lines with the same `session` are that session's compactions; `source.line` orders them.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from ledger.context import MemoryLog
from probes.audit import AuditItem, audit_session

Row = dict[str, Any]
LOSS = ("lost", "weakened")


def alone(row: Row, rows: list[Row]) -> list[Row]:
    """Only the carried messages come before it, and a summary that keeps them word for word."""
    carried = row["carried_messages"]
    summary = "\n".join(message["text"] for message in carried)
    return [{"human_messages": carried, "compacted_context": summary}, row] if carried else [row]


def in_session(row: Row, rows: list[Row]) -> list[Row]:
    """The session's earlier compactions come before it, with all their messages and their real summaries."""
    session = sorted(
        (each for each in rows if each["session"] == row["session"]), key=lambda each: each["source"]["line"]
    )
    return session[: session.index(row) + 1]


def audited(history: list[Row]) -> list[AuditItem]:
    log = MemoryLog()
    for row in history:
        for message in row["human_messages"]:
            log.add("message", {"role": "user", "content": message["text"]})
        log.add("compaction", {"summary": row["compacted_context"]})
    return audit_session(log).compactions[-1].items


def overlap(item: AuditItem, label: Row) -> float:
    """The share of a labelled directive's words that the item's quote has."""
    wanted, found = (set(re.findall(r"\w+", text.lower())) for text in (label["quote"], item.quote))
    return len(wanted & found) / len(wanted)


def score(rows: list[Row], history: Callable[[Row, list[Row]], list[Row]], misses: bool) -> None:
    count, sizes = Counter[str](), []
    for row in rows:
        items, labels = audited(history(row, rows)), [*row["directives"], *row["carried_directives"]]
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
            if item.status in LOSS:
                true = any(label["status"] in LOSS and overlap(item, label) >= 0.5 for label in labels)
                count.update({f"{item.status} items": 1, f"{item.status} true": true})
                if misses and not true:
                    print(f"  {row['id']} falsely {item.status} {item.quote!r}: {item.reason}")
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
        ("`weakened` items that are true", "weakened true", "weakened items", "none"),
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
    parser.add_argument("--misses", action="store_true", help="print each disagreement with a label")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.corpus.read_bytes().splitlines() if line.strip()]
    for name, history in [("each alone", alone), ("in their sessions", in_session)]:
        print(f"\n{len(rows)} compactions, {name}")
        score(rows, history, options.misses)


if __name__ == "__main__":
    main()
