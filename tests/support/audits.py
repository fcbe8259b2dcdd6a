"""Audit a few events, and read what became of each instruction."""

from probes.audit import audit_session
from tests.support.events import event, in_memory

OTHER = "The agent is adding a billing page."


def compaction(summary=OTHER, id=None, **data):
    return event("compaction", id, summary=summary, **data)


def constraint(text, **data):
    return {"type": "constraint", "data": {"id": "r", "kind": "omission", "text": text, "reply": "x", **data}}


def items(*events, meanings=()):
    return audit_session(in_memory(*events), meanings).compactions[-1].items


def fates(*events, **options):
    return {item.quote: "reversed" if item.reversed else item.status for item in items(*events, **options)}
