"""How often each rule was kept and broken: in one session, and with an interval in a group of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from ledger.rules import Judged, Kind, Rule
from ledger.store.sessions import in_utc
from probes.check.visibility import Cause
from probes.rates import Interval
from probes.totals import EXAMPLES, Example, interval_over

RuleKey = tuple[str, Kind]


@dataclass(slots=True)
class Counts:
    """Of responses, for one rule. The monitor stores the fields in this order."""

    passed: int = 0
    fail: int = 0
    na: int = 0
    tested: int = 0
    undecided: int = 0
    unverified: int = 0
    ignored: int = 0
    forgotten: int = 0
    first_seq: int = 0
    first_time: str = ""
    """Of the first violation."""

    def row(self) -> list[Any]:
        return [getattr(self, name) for name in self.__slots__]

    def add(self, other: "Counts") -> None:
        self.passed += other.passed
        self.na += other.na
        self.tested += other.tested
        self.undecided += other.undecided
        self.unverified += other.unverified
        if other.fail:
            self.fail += other.fail
            self.ignored += other.ignored
            self.forgotten += other.forgotten

    @property
    def causes(self) -> dict[Cause, int]:
        unknown = self.fail - self.ignored - self.forgotten
        found: dict[Cause, int] = {"ignored": self.ignored, "forgotten": self.forgotten, "unknown": unknown}
        return {cause: count for cause, count in found.items() if count}


@dataclass(slots=True)
class SessionCounts:
    rules: dict[RuleKey, Counts] = field(default_factory=dict)

    def copy(self) -> "SessionCounts":
        return SessionCounts({key: Counts(*each.row()) for key, each in self.rules.items()})

    def add(
        self, judged: Judged, rules: Iterable[Rule], cause_of: Callable[[Judged, Rule], Cause]
    ) -> list[tuple[Rule, Cause]]:
        """Count a response for these rules, and give those that it broke."""
        findings, broken = judged.findings, []
        for rule in rules:
            counts = self.rules.get(key := (rule.id, rule.kind)) or self.rules.setdefault(key, Counts())
            if (finding := findings.get(rule.id)) is None:
                exempt = rule.id in judged.position.exempt
                counts.na += exempt
                counts.undecided += not exempt
            elif finding.outcome == "n/a":
                counts.na += 1
                counts.unverified += finding.tool is not None
            elif finding.outcome == "pass":
                counts.passed += 1
                counts.tested += not rule.call or judged.tests(rule)
            else:
                broken.append((rule, cause := cause_of(judged, rule)))
                _count_violation(counts, judged, cause)
        return broken


def _count_violation(counts: Counts, judged: Judged, cause: Cause) -> None:
    if not counts.fail:
        first = judged.response.events[0]
        counts.first_seq, counts.first_time = first.seq, in_utc(first.time) if first.time else first.received
    counts.fail += 1
    counts.tested += 1
    counts.ignored += cause == "ignored"
    counts.forgotten += cause == "forgotten"


class RuleRate(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    id: str
    kind: Kind
    passed: int = Field(alias="pass")
    fail: int
    na: int
    undecided: int
    tested: int
    rate: float | None
    """The share of the tested responses that broke it."""
    interval: Interval | None
    """95%, allowing for the likeness of one session's responses."""
    sessions_tested: int
    sessions_failed: int
    causes: dict[Cause, int]
    since: str | None
    """The time of the first violation."""
    examples: list[Example]
    """The first violation of each of the earliest sessions to break it."""


class _First(NamedTuple):
    time: str
    session: str
    seq: int


@dataclass(slots=True)
class _Sum:
    total: Counts = field(default_factory=Counts)
    sessions: Counter[tuple[int, int]] = field(default_factory=Counter)
    """How many sessions failed so many times, of so many tests."""
    earliest: list[_First] = field(default_factory=list)


class GroupCounts:
    """Its size follows the number of rules, and not that of the sessions."""

    def __init__(self, rules: Iterable[RuleKey] = ()) -> None:
        self.sessions = 0
        self._sums = {key: _Sum() for key in rules}

    def add(self, session: str, rules: Mapping[RuleKey, Counts]) -> None:
        self.sessions += 1
        for key, counts in rules.items():
            each = self._sums.get(key) or self._sums.setdefault(key, _Sum())
            each.total.add(counts)
            if counts.tested:
                each.sessions[counts.fail, counts.tested] += 1
            if counts.fail:
                first = _First(counts.first_time, session, counts.first_seq)
                each.earliest = sorted([*each.earliest, first])[:EXAMPLES]

    def rates(self, toolless: Iterable[str] = ()) -> list[RuleRate]:
        """`toolless` are the ids of rules whose tool no session had, so that nothing tested them."""
        idle = set(toolless)
        return [_rate(key, each, key[0] not in idle) for key, each in self._sums.items()]


def _rate(key: RuleKey, found: _Sum, testable: bool) -> RuleRate:
    total, sessions = found.total, list(found.sessions.elements()) if testable else []
    return RuleRate(
        id=key[0],
        kind=key[1],
        passed=total.passed,
        fail=total.fail,
        na=total.na,
        undecided=total.undecided,
        tested=total.tested if sessions else 0,
        rate=total.fail / total.tested if sessions else None,
        interval=interval_over(sessions) if sessions else None,
        sessions_tested=len(sessions),
        sessions_failed=sum(failed > 0 for failed, _ in sessions),
        causes=total.causes,
        since=found.earliest[0].time if found.earliest else None,
        examples=[Example(session=each.session, seq=each.seq) for each in found.earliest],
    )
