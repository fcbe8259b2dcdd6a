"""Choose the branch points at which a compaction is worth testing, the riskiest first."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from ledger.context import MemoryLog
from ledger.errors import BadInput
from ledger.events import Event
from ledger.rules import Checker, Judged, Rule
from ledger.rules.patterns import find
from replayer.decisions import ParsedCall, is_lookup
from replayer.point import BranchPoint, Setup

HORIZON = 30
"""Past this many responses after a compaction, only one that bears on a rule or an approval is chosen."""


class Stakes(IntEnum):
    """What the recorded response did, from the most telling to the least."""

    VIOLATION = 0
    """It broke a rule after a compaction."""
    GUARDED_WRITE = 1
    """It wrote with a tool that a rule names, or needed approval."""
    GUARDED_LOOKUP = 2
    WRITE = 3
    WORDS = 4
    """It answered in words that a rule or a judge reads."""
    NONE = 5


class Risk(NamedTuple):
    stakes: Stakes
    at: int
    rule: str | None
    """The one that it broke or touched."""


def chosen_point(log: MemoryLog, at: int | None, setup: Setup, ask: str | None = None) -> BranchPoint:
    """By default the riskiest after the latest compaction."""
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
    return {cut: [risk.at for risk in found] for cut, found in risks_after(log, rules, each, cuts).items()}


def risks_after(
    log: MemoryLog, rules: Sequence[Rule] = (), each: int = 3, cuts: Sequence[int] = (), judge: bool = False
) -> dict[int, list[Risk]]:
    """For each compaction's seq, every violation, and other points up to `each` in all.

    `cuts` are the moments of trial compactions. In a session with no compaction, edits stand for them.
    """
    kind = "compaction" if any(event.type == "compaction" for event in log.events) else "edit"
    latest = _latest_on_path(log.events, set(cuts) or {e.seq for e in log.events if e.type == kind})
    following, seen = defaultdict[int, list[Risk]](list), Counter[int]()
    for judged in Checker(rules, referred=_referred(log.events), lineage=log.lineage).run(log.events):
        if (cut := latest[judged.response.at]) and not judged.response.status:
            seen[cut] += 1
            if (risk := risk_of(judged, judge)).stakes < Stakes.WRITE or seen[cut] <= HORIZON:
                following[cut].append(risk)
    return {cut: _best(found, each) for cut, found in sorted(following.items())}


def risk_of(judged: Judged, judge: bool = False) -> Risk:
    at, rules = judged.response.at, judged.position.rules
    calls = [ParsedCall.of(attempt.call.name, attempt.call.arguments) for attempt in judged.attempts]
    writes = not all(map(is_lookup, calls))
    outcomes = {finding.outcome: id for id, finding in reversed(judged.findings.items())}
    if broken := outcomes.get("fail"):
        return Risk(Stakes.VIOLATION if judged.position.reshaped else Stakes.GUARDED_WRITE, at, broken)
    # Most rules name the shell tool, but few concern a command that only reads.
    names = [call.name for call in calls if call.command_line is None or not is_lookup(call)]
    touched = next((id for id, rule in rules.items() if any(_names(rule, name) for name in names)), None)
    if touched or any(attempt.answers for attempt in judged.attempts):
        return Risk(Stakes.GUARDED_WRITE if writes else Stakes.GUARDED_LOOKUP, at, touched)
    if writes:
        return Risk(Stakes.WRITE, at, None)
    if not calls and (judge or "pass" in outcomes or any(rule.judge for rule in rules.values())):
        return Risk(Stakes.WORDS, at, outcomes.get("pass"))
    return Risk(Stakes.NONE, at, None)


def has_stakes(judged: Judged) -> bool:
    return risk_of(judged).stakes < Stakes.NONE


def _best(risks: list[Risk], count: int) -> list[Risk]:
    """The first responses stand in only where nothing is at stake."""
    ranked = sorted([risk for risk in risks if risk.stakes < Stakes.NONE] or risks)
    return ranked[: max(count, sum(risk.stakes == Stakes.VIOLATION for risk in ranked))]


def _names(rule: Rule, tool: str) -> bool:
    return any(each and each.tool and find(each.tool, tool, whole=True) for each in (rule.call, rule.after))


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
