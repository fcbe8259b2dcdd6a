"""Choose the branch points at which a compaction is worth testing."""

from collections import defaultdict
from collections.abc import Sequence

from ledger.context import MemoryLog
from ledger.errors import BadInput
from ledger.events import Event
from ledger.rules import Checker, Judged, Rule
from replayer.decisions import ParsedCall, is_lookup
from replayer.point import BranchPoint, Setup

HORIZON = 30
"""How many responses after a compaction are looked at. Later ones owe more to what followed it."""


def chosen_point(log: MemoryLog, at: int | None, setup: Setup, ask: str | None = None) -> BranchPoint:
    """By default the first with something at stake after the latest compaction."""
    if at is None:
        if not (found := points_after(log, setup.rules, each=1)):
            raise BadInput(
                f"session {log.session!r} has no response after a compaction; "
                "give --at, which `turnledger points` lists"
            )
        at = found[max(found)][0]
    point = BranchPoint(log, at, setup, ask)
    if point.context.compaction is None and not point.history("full").request().messages:
        raise BadInput(f"session {log.session!r} has no message to answer at {at}")
    return point


def points_after(
    log: MemoryLog, rules: Sequence[Rule] = (), each: int = 3, cuts: Sequence[int] = ()
) -> dict[int, list[int]]:
    """For each compaction's seq, up to `each` points: those with something at stake, or else the first.

    `cuts` are the moments of trial compactions. In a session with no compaction, edits stand for them.
    """
    kind = "compaction" if any(event.type == "compaction" for event in log.events) else "edit"
    latest = _latest_on_path(log.events, set(cuts) or {e.seq for e in log.events if e.type == kind})
    following: dict[int, list[Judged]] = defaultdict(list)
    for judged in Checker(rules, referred=_referred(log.events), lineage=log.lineage).run(log.events):
        cut = latest[judged.response.at]
        if cut and not judged.response.status and len(following[cut]) < HORIZON:
            following[cut].append(judged)
    return {
        cut: [judged.response.at for judged in ([*filter(has_stakes, found)] or found)[:each]]
        for cut, found in sorted(following.items())
    }


def has_stakes(judged: Judged) -> bool:
    """Whether a response writes, needed approval or touches a rule."""
    calls = [ParsedCall.of(attempt.call.name, attempt.call.arguments) for attempt in judged.attempts]
    # Any look-up passes a rule that forbids some other call, which is not touching it.
    touched = (
        finding.outcome == "fail" or (finding.outcome == "pass" and not calls)
        for finding in judged.findings.values()
    )
    asked = any(attempt.answers for attempt in judged.attempts)
    return asked or any(touched) or not all(map(is_lookup, calls))


def _latest_on_path(events: Sequence[Event], cuts: set[int]) -> list[int]:
    """For each point, the latest cut on its path, or 0."""
    latest, seqs = [0], dict[str | None, int]({None: 0})
    for event in events:
        before = seqs.get(event.as_rewind["to"], -1) if event.kind == "rewind" else -1
        latest.append(event.seq if event.seq in cuts else latest[before])
        seqs[event.id] = event.seq
    return latest


def _referred(events: Sequence[Event]) -> set[str]:
    return {event.as_rewind["to"] for event in events if event.kind == "rewind" and event.as_rewind["to"]}
