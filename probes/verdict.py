"""Did the decision change? A sequential test that may be read at any time.

Each product below is a bet that cannot grow on average while its hypothesis is false, so by Ville's
inequality it reaches 1/alpha with a probability of at most alpha. docs/gate.md gives the method.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from probes.result import Verdict

ALPHA = 0.05
MARGIN = 0.15
BETS = (0.05, 0.1, 0.2, 0.4, 0.6, 0.9)
MIN_SWEEPS = 5
MAX_CHASED_PAIRS = 40
NAMING_ROUNDS = 8
"""The pool can fail before any point does. The chase then goes on this long, to give the reader one."""
SUSPICIOUS_EVIDENCE = 2
SUSPICIOUS_NOVELTY = 0.15
RARE = 0.5
CONFIRMING_CALLS = 14
"""About what it takes to name a point that flips outright."""
SCATTERED_AFTER, LEAST_AGREEMENT = 6, 1 / 8
"""A baseline that chooses among four decisions or fewer always agrees with itself more than this."""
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
    withheld: int = 0
    """How many more errors the other arm had than the baseline. A refusal may stand for a change."""
    futile: bool = False
    """Whether its replies differ in a way that nothing compares. It is sampled only while it may fail."""
    skipped: bool = False
    """Whether it turned out that it cannot be sampled."""

    def add(self, pair: Pair) -> None:
        self.pairs += 1
        if pair.baseline is not None and pair.other is not None:
            self.e = min(self.e * 4 * self._lean(pair.baseline) * (1 - self._lean(pair.other)), _CEILING)
            self.peak = max(self.peak, self.e)
        for counts, decision in ((self.baseline, pair.baseline), (self.other, pair.other)):
            if decision is not None:
                counts[decision] += 1

    @property
    def novel(self) -> int:
        return sum(count for decision, count in self.other.items() if not self.baseline[decision])

    @property
    def suspicious(self) -> bool:
        unexplained = self.novel + self.withheld
        return self.e >= SUSPICIOUS_EVIDENCE or unexplained >= max(SUSPICIOUS_NOVELTY * self.pairs, 1)

    @property
    def scattered(self) -> bool:
        """Whether the baseline does not repeat itself, and nothing speaks for a difference."""
        alike = sum(count * (count - 1) for count in self.baseline.values())
        possible = self.pairs * (self.pairs - 1)
        return self.pairs >= SCATTERED_AFTER and alike < LEAST_AGREEMENT * possible and self.e <= 1

    @property
    def open(self) -> bool:
        spent = self.futile and self.pairs >= MIN_SWEEPS and not self.suspicious
        return not (spent or self.skipped or self.scattered)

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

    def pool(self, sweep: Iterable[tuple[int, Pair | None]]) -> None:
        """Take in one pair for each open point."""
        passing, failing = [], []
        for index, pair in sweep:
            if pair is None:
                continue
            a, b = (decision == self.references[index] for decision in pair)
            self.baseline_repeats += a
            self.other_repeats += b
            decided = pair.baseline is not None and pair.other is not None
            passing.append(self._passing_gain(a, b, decided))
            if decided:
                failing.append(a - b)
        self.for_pass.settle(passing)
        self.for_fail.settle(failing)
        self.sweeps += bool(passing)
        self.swept += len(passing)

    def _passing_gain(self, a: bool, b: bool, decided: bool) -> float:
        return b / (1 - self.margin) - a

    @property
    def usable(self) -> int:
        return sum(not point.skipped for point in self.points)

    @property
    def confirming(self) -> float:
        """The evidence that names a point. Half of alpha is shared among the points."""
        return 2 * max(self.usable, 1) / self.alpha

    @property
    def changed(self) -> list[int]:
        enough = self.confirming
        return [index for index, point in enumerate(self.points) if point.peak >= enough]

    @property
    def retention(self) -> float | None:
        if not self.baseline_repeats or any(point.futile for point in self.points):
            return None
        return self.other_repeats / self.baseline_repeats

    @property
    def references_are_rare(self) -> bool:
        """Whether the baseline itself seldom repeats them, so that more samples will hardly bring a pass."""
        return self.sweeps >= MIN_SWEEPS and self.baseline_repeats < RARE * self.swept

    @property
    def failed(self) -> bool:
        return bool(self.changed) or self.for_fail.peak >= 2 / self.alpha

    @property
    def holds(self) -> bool:
        """Whether the points that are still open would pass."""
        points = [point for point in self.points if point.open]
        calm = all(point.pairs >= MIN_SWEEPS and not point.suspicious for point in points)
        return bool(points) and calm and self.sweeps >= MIN_SWEEPS and self.for_pass.peak >= 1 / self.alpha

    @property
    def verdict(self) -> Verdict:
        if self.failed:
            return "fail"
        given_up = any(point.scattered or point.futile for point in self.points)
        return "pass" if self.holds and not given_up else "inconclusive"


class Pace(NamedTuple):
    """How many points are worked on at once. The first ones come first, so that a cap cuts the last."""

    wave: int = 20
    """How many points the first sweep samples before it chases the suspicious ones."""
    chased: int = 5

    @classmethod
    def within(cls, calls: float) -> "Pace":
        """Narrow enough to confirm a change before the calls run out."""
        if calls < 1:  # Only stored samples will be read, and most runs store them at the usual pace.
            return cls()
        calls *= 0.8  # Prices are estimates, and models are noisy.
        chased = int(min(max(calls / (2 * CONFIRMING_CALLS), 1), cls().chased))
        return cls(int(min(max((calls - chased * CONFIRMING_CALLS) / 3, 1), cls().wave)), chased)


def default_budget(points: int) -> int:
    """In samples, a reference for each point included."""
    return max(31 * points, 120)


def sample_until_verdict(evidence: Evidence, draw: DrawPairs, pairs: int, pace: Pace | None = None) -> None:
    """Sweep all points and chase the suspicious ones, until there is a verdict or `pairs` are spent."""
    sampling = _Sampling(evidence, draw, pairs, pace or Pace())
    with suppress(_Ended):
        sampling.sweep_in_waves()
        while True:
            sampling.chase()
            sampling.sweep()


def sample_exactly(evidence: Evidence, draw: DrawPairs, sweeps: int) -> None:
    """Draw a fixed number of pairs at every point."""
    everywhere = [*range(len(evidence.points))]
    with suppress(_Ended):
        _Sampling(evidence, draw, len(everywhere) * sweeps, Pace()).pool(everywhere, sweeps)


class _Ended(Exception):
    """There is a verdict, or no more pairs can come."""


@dataclass
class _Sampling:
    evidence: Evidence
    draw: DrawPairs
    left: int
    pace: Pace
    tried: Counter[int] = field(default_factory=Counter)
    """Pairs with errors count here, so that a broken point is not chased for ever."""

    def sweep_in_waves(self) -> None:
        """The first sweep, where it takes more than one wave."""
        points, sweep = range(len(self.evidence.points)), list[tuple[int, Pair | None]]()
        if len(points) <= self.pace.wave:
            return
        for start in points[:: self.pace.wave]:
            self.chase()
            sweep += self._take_all(points[start : start + self.pace.wave])
        self.evidence.pool(sweep)

    def chase(self) -> None:
        evidence, points, naming = self.evidence, self.evidence.points, 0
        while not evidence.changed and naming < NAMING_ROUNDS:
            waiting = (i for i, tries in self.tried.items() if tries < MAX_CHASED_PAIRS)
            suspects = [i for i in waiting if points[i].suspicious and points[i].open]
            if not suspects:
                break
            naming += evidence.failed
            likeliest = sorted(suspects, key=lambda i: -points[i].e)[: self.pace.chased]
            self._take_all(sorted(likeliest))
        if evidence.failed or evidence.holds:
            raise _Ended

    def sweep(self) -> None:
        points = [index for index, point in enumerate(self.evidence.points) if point.open]
        sweeps = min(self._sweeps_at_once(), self.left // max(len(points), 1))
        self.pool(points, sweeps)

    def pool(self, points: list[int], sweeps: int) -> None:
        drawn, width = self._take(points * sweeps), len(points) or 1
        for end in range(
            width, len(drawn) + 1, width
        ):  # A sweep that was cut short favours the first points.
            self.evidence.pool(drawn[end - width : end])
        if not drawn or len(drawn) < width * sweeps:
            raise _Ended

    def _take_all(self, wanted: Sequence[int]) -> list[tuple[int, Pair | None]]:
        if len(drawn := self._take(wanted)) < len(wanted):
            raise _Ended
        return drawn

    def _take(self, wanted: Sequence[int]) -> list[tuple[int, Pair | None]]:
        wanted = wanted[: self.left]
        drawn = list(zip(wanted, self.draw(wanted) if wanted else (), strict=False))
        self.left -= len(drawn)
        for index, pair in drawn:
            self.tried[index] += 1
            if pair is not None:
                self.evidence.points[index].add(pair)
        return drawn

    def _sweeps_at_once(self) -> int:
        """One point alone has only two calls in flight, so draw at once all the pairs that a fail needs."""
        if len(self.evidence.points) != 1:
            return 1
        lacking = self.evidence.confirming / max(self.evidence.points[0].e, 1)
        return min(max(math.ceil(math.log(lacking, 4)), 1), 3)
