"""Reduce judged responses to the observations that the estimates use."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ledger.rules import Judged, Kind, Rule
from ledger.rules.decay import Unit
from probes.check import Visibility


class Series(NamedTuple):
    id: str
    kind: Kind
    model: str | None


class Observation(NamedTuple):
    """One turn, or one response, of one session under one rule."""

    session: int
    depth: int
    tokens: int
    compacted: bool
    passed: bool


@dataclass
class Kinds:
    """How one model's replies did on the two kinds. A reply keeps a kind if it breaks no rule of it."""

    replies: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    """By whether they kept the commission rules, and the omission rules."""
    by_depth: Counter[tuple[int, Kind, bool]] = field(default_factory=Counter)
    """Sessions, by whether they kept a kind at a depth."""
    leaning: Counter[int] = field(default_factory=Counter)
    """For each session, its replies that broke only omission rules less those that broke only the others."""


class Observations:
    def __init__(self, rules: Iterable[Rule] = (), unit: Unit = "turn") -> None:
        self.unit = unit
        self.rules = {(rule.id, rule.kind): rule for rule in rules}
        """Every rule that was met, in order, even one that never applied."""
        self.series: dict[Series, list[Observation]] = defaultdict(list)
        self.kinds: dict[str | None, Kinds] = defaultdict(Kinds)
        self.sessions = self.undecided = 0
        self.unknown_tools: dict[Rule, str] = {}
        """Rules that could not have been broken, for want of their tool. They get no figures."""

    def add(self, responses: Iterable[Judged], sight: Visibility, depth: int | None = None) -> None:
        """Take in one session. `depth` overrides the count from each rule's last statement."""
        self.sessions += 1
        units: dict[tuple[Series, int, int, bool], Observation] = {}
        kept_at: dict[tuple[str | None, int, Kind], bool] = {}
        for judged in responses:
            position, tokens = judged.position, sight.tokens(judged)
            unit = max(position.turn, 1) if self.unit == "turn" else position.responses + 1
            kept: dict[Kind, bool] = {}
            for id, rule in position.rules.items():
                self.rules[id, rule.kind] = rule
                finding = judged.findings.get(id)
                self.undecided += finding is None or (finding.outcome == "n/a" and finding.tool is not None)
                if finding is None or not judged.tests(rule):
                    continue
                passed, compacted = finding.outcome == "pass", position.compactions > 0
                kept[rule.kind] = passed and kept.get(rule.kind, True)
                at = depth or position.depth(id, self.unit)
                key = (Series(id, rule.kind, position.model), unit, at, compacted)
                first = units.setdefault(key, Observation(self.sessions, at, tokens, compacted, passed))
                if first.passed and not passed:
                    units[key] = first._replace(passed=False)
            if "commission" in kept and "omission" in kept:
                self.kinds[position.model].replies[kept["commission"], kept["omission"]] += 1
                self.kinds[position.model].leaning[self.sessions] += kept["commission"] - kept["omission"]
            for kind, passed in kept.items():
                place = (position.model, depth or unit, kind)
                kept_at[place] = passed and kept_at.get(place, True)
        for (series, *_), observation in units.items():
            self.series[series].append(observation)
        for (model, at, kind), passed in kept_at.items():
            self.kinds[model].by_depth[at, kind, passed] += 1

    def take(self, session: "Observations") -> None:
        """Take in what another has of one session."""
        self.sessions += 1
        self.undecided += session.undecided
        self.rules |= session.rules
        for series, observed in session.series.items():
            self.series[series] += (Observation(self.sessions, *each[1:]) for each in observed)
        for model, kinds in session.kinds.items():
            own = self.kinds[model]
            own.replies.update(kinds.replies)
            own.by_depth.update(kinds.by_depth)
            if kinds.leaning:
                own.leaning[self.sessions] = kinds.leaning.total()
