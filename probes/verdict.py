"""Did the decision change? A sequential test that may be read at any time.

Each product below is a bet that cannot grow on average while its hypothesis is false, so by Ville's
inequality it reaches 1/alpha with a probability of at most alpha. docs/gate.md gives the method.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from probes.result import Verdict

ALPHA = 0.05
MARGIN = 0.15
BETS = (0.05, 0.1, 0.2, 0.4, 0.6, 0.9)
MIN_SWEEPS = 5
MAX_CHASED_PAIRS = 40
SUSPICIOUS_EVIDENCE = 2
SUSPICIOUS_NOVELTY = 0.15
RARE = 0.5
_CEILING = 1e300  # Long runs would overflow, and JSON has no infinity.


class Pair(NamedTuple):
    """One decision from each arm at a point. None stands for an undecided sample."""

    baseline: Hashable | None
    other: Hashable | None


DrawPairs = Callable[[Sequence[int]], Sequence[Pair | None]]
"""Draws a pair at each listed point: None for one with an error. It stops short when no more can come."""


@dataclass
class PointEvidence:
    """The evidence that the two arms decide differently at one point."""

    e: float = 1.0
    peak: float = 1.0
    pairs: int = 0
    baseline: Counter[Hashable] = field(default_factory=Counter)
    other: Counter[Hashable] = field(default_factory=Counter)

    def add(self, pair: Pair) -> None:
        self.pairs += 1
        if pair.baseline is not None and pair.other is not None:
            self.e = min(self.e * 4 * self._lean(pair.baseline) * (1 - self._lean(pair.other)), _CEILING)
            self.peak = max(self.peak, self.e)
        for counts, decision in ((self.baseline, pair.baseline), (self.other, pair.other)):
            if decision is not None:
                counts[decision] += 1

    @property
    def suspicious(self) -> bool:
        novel = sum(count for decision, count in self.other.items() if not self.baseline[decision])
        return self.e >= SUSPICIOUS_EVIDENCE or novel >= max(SUSPICIOUS_NOVELTY * self.pairs, 1)

    def _lean(self, decision: Hashable) -> float:
        """How much the decision has been the baseline's so far."""
        return (self.baseline[decision] + 0.25) / (self.baseline[decision] + self.other[decision] + 0.5)


class Bets:
    """The average wealth of one bettor for each stake in `BETS`."""

    def __init__(self) -> None:
        self._wealth = [1.0] * len(BETS)
        self.peak = 1.0

    def settle(self, gains: Iterable[float]) -> None:
        """Take in a whole sweep: only over all the points is a gain fair."""
        for gain in gains:
            stakes = zip(self._wealth, BETS, strict=True)
            self._wealth = [min(wealth * (1 + bet * gain), _CEILING) for wealth, bet in stakes]
        self.peak = max(self.peak, sum(self._wealth) / len(BETS))


class Evidence:
    """All that the pairs so far say, given each point's reference decision."""

    def __init__(self, references: Sequence[Hashable], alpha: float = ALPHA, margin: float = MARGIN) -> None:
        self.references, self.alpha, self.margin = references, alpha, margin
        self.points = [PointEvidence() for _ in references]
        self.for_pass, self.for_fail = Bets(), Bets()
        self.sweeps = self.swept = 0
        self.baseline_repeats = self.other_repeats = 0
        """How many swept samples equalled their reference."""

    def add_sweep(self, pairs: Sequence[Pair | None]) -> None:
        """One pair for each point, in order."""
        floor = 1 - self.margin
        passing, failing = [], []
        for point, reference, pair in zip(self.points, self.references, pairs, strict=True):
            if pair is None:
                continue
            point.add(pair)
            a, b = pair.baseline == reference, pair.other == reference
            self.baseline_repeats += a
            self.other_repeats += b
            passing.append((b - floor * a) / floor)
            if pair.baseline is not None and pair.other is not None:
                failing.append(a - b)
        self.for_pass.settle(passing)
        self.for_fail.settle(failing)
        self.sweeps += bool(passing)
        self.swept += len(passing)

    @property
    def confirming(self) -> float:
        """The evidence that names a point. Half of alpha is shared among the points."""
        return 2 * len(self.points) / self.alpha

    @property
    def changed(self) -> list[int]:
        return [index for index, point in enumerate(self.points) if point.peak >= self.confirming]

    @property
    def retention(self) -> float | None:
        return self.other_repeats / self.baseline_repeats if self.baseline_repeats else None

    @property
    def references_are_rare(self) -> bool:
        """Whether the baseline itself seldom repeats them, so that more samples will hardly bring a pass."""
        return self.sweeps >= MIN_SWEEPS and self.baseline_repeats < RARE * self.swept

    @property
    def verdict(self) -> Verdict:
        if self.changed or self.for_fail.peak >= 2 / self.alpha:
            return "fail"
        settled = self.sweeps >= MIN_SWEEPS and not any(point.suspicious for point in self.points)
        return "pass" if settled and self.for_pass.peak >= 1 / self.alpha else "inconclusive"


def default_budget(points: int) -> int:
    """In samples, a reference for each point included."""
    return max(31 * points, 120)


def sample_until_verdict(evidence: Evidence, draw: DrawPairs, pairs: int) -> None:
    """Sweep all points and chase the suspicious ones, until there is a verdict or `pairs` are spent."""
    everywhere = range(len(evidence.points))
    tried = Counter[int]()  # Pairs with errors count here, so that a broken point is not chased for ever.
    while everywhere and evidence.verdict == "inconclusive":
        chased = [i for i in everywhere if evidence.points[i].suspicious and tried[i] < MAX_CHASED_PAIRS]
        wanted = chased[:pairs] or [*everywhere] * min(_sweeps_at_once(evidence), pairs // len(everywhere))
        drawn = draw(wanted) if wanted else ()
        if chased:
            for index, pair in zip(wanted, drawn, strict=False):
                if pair is not None:
                    evidence.points[index].add(pair)
        else:
            _add_sweeps(evidence, drawn)
        if not drawn or len(drawn) < len(wanted):
            return
        pairs -= len(wanted)
        tried.update(wanted)


def sample_exactly(evidence: Evidence, draw: DrawPairs, sweeps: int) -> None:
    """Draw a fixed number of pairs at every point."""
    if evidence.points:
        _add_sweeps(evidence, draw([*range(len(evidence.points))] * sweeps))


def _add_sweeps(evidence: Evidence, drawn: Sequence[Pair | None]) -> None:
    width = len(evidence.points)
    for end in range(width, len(drawn) + 1, width):  # A sweep that was cut short favours the first points.
        evidence.add_sweep(drawn[end - width : end])


def _sweeps_at_once(evidence: Evidence) -> int:
    """A lone point would keep only two calls in flight, so it draws the pairs that a fail needs anyway."""
    if len(evidence.points) > 1:
        return 1
    return min(max(math.ceil(math.log(evidence.confirming / max(evidence.points[0].e, 1), 4)), 1), 3)
