"""Tell the person what the audit finds in a new summary. Only they know whether a lost order holds."""

import re
import shlex
from collections.abc import Sequence

from ledger.context import MemoryLog
from ledger.events import Event
from probes.audit import audit_compaction
from probes.audit.sources import AGREES, typed_text
from probes.guard.unsafe import has_secret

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
    audit = audit_compaction(log, compaction.seq)
    # Only the person's words are at hand, so a recent "yes" may have agreed to anything.
    agreed = any(AGREES.match(typed_text(event)) for event in typed[-2:])
    faults = [
        each
        for each in audit.findings
        if each.kind == "broken_summary" or (each.kind == "invented" and not agreed)
    ]
    lines = [f"turnledger: {each.reason} {_one_line(each.quote)}".strip() for each in faults[:MAX_QUOTES]]
    # A choice such as "B" makes no sense as a pin, and nor do words that are not the person's.
    own = (
        each.quote for each in audit.losses if each.source == "person" and not (each.about or each.lost_at)
    )
    if quotes := [_one_line(quote) for quote in own if quote not in restated and not has_secret(quote)]:
        lines.append(
            "turnledger: the compaction may have lost these words of yours. To keep one for this project:"
        )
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
