"""The order in which to try what was lost. A good guess saves calls, and a bad one changes no result."""

from collections.abc import Sequence

from probes.audit import audit_compaction
from probes.explain.lost import Loss
from probes.language.terms import terms
from replayer.point import BranchPoint

SKIMMED = 2000
"""How many characters of an event are compared with the decision."""


def ranked(found: Sequence[Loss], point: BranchPoint, subject: frozenset[str]) -> list[Loss]:
    """The sources of rules and decisions, the audit's suspects, a person's other words, then the rest.

    Within each, those that share most terms with `subject` come first, and then the latest.
    """
    cited, audited = _cited(point), _audited(point)

    def rank(loss: Loss) -> tuple[bool, bool, bool, int, int]:
        events = [item.event for item in loss.items]
        return (
            any(event.id in cited for event in events),
            any(event.seq in audited for event in events),
            events[0].from_human,
            len(subject & terms(" ".join(each.text[:SKIMMED] for each in loss.words))),
            events[0].seq,
        )

    return sorted(found, key=rank, reverse=True)


def _cited(point: BranchPoint) -> set[str]:
    sources = {event.as_constraint.get("source") for event in point.path if event.kind == "constraint"}
    reasons = (event.as_decision.get("because") or () for event in point.path if event.kind == "decision")
    return set(filter(None, sources)).union(*reasons)


def _audited(point: BranchPoint) -> set[int]:
    if point.context.compaction is None:
        return set()
    return {item.seq for item in audit_compaction(point.log, point.context.compaction).losses}
