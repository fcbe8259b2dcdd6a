"""Tell the person what else a compaction may have lost. Whether that still holds is for them to say."""

import re
import shlex
from collections.abc import Sequence

from ledger.context import MemoryLog
from ledger.events import Event
from probes.audit import audit_compaction

MAX_QUOTES = 3
COMPACTIONS_FOLLOWED = 3
"""How far back to look, so that the work does not grow with the session."""


def notice_of_losses(typed: Sequence[Event], summary: str, restated: str) -> str:
    """The audit of a compaction that is not on disk yet, as commands to copy. Empty if nothing is amiss."""
    compactions = [place for place, event in enumerate(typed) if event.type == "compaction"]
    start = compactions[-COMPACTIONS_FOLLOWED] + 1 if len(compactions) >= COMPACTIONS_FOLLOWED else 0
    log = MemoryLog()
    for event in typed[start:]:
        log.add(event.type, event.data, event.id)
    compaction = log.add("compaction", {"summary": _as_sent(summary)})
    log.add("message", {"role": "user", "origin": "runtime", "content": restated, "restores": compaction.id})
    losses = audit_compaction(log, compaction.seq).losses
    quotes = [_one_line(item.quote) for item in losses if item.lost_at is None and item.quote not in restated]
    if not quotes:
        return ""
    lines = ["turnledger: the compaction may have lost these words of yours. To keep one for this project:"]
    for quote in quotes[:MAX_QUOTES]:
        lines.append(f"  turnledger pin {'-- ' * quote.startswith('-')}{shlex.quote(quote)}")
    if more := quotes[MAX_QUOTES:]:
        lines.append(f"  {len(more)} more: turnledger audit {shlex.quote(_one_line(typed[0].session))}")
    return "\n".join(lines)


def _as_sent(summary: str) -> str:
    """The summariser's notes are dropped before the model reads it."""
    notes = re.match(r"\s*<analysis>.*?</analysis>", summary, re.DOTALL)
    return summary[notes.end() :] if notes else summary


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))
