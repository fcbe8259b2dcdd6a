"""Draw pairs of a baseline and the arm beside it, and hand them to the test."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from probes.comparison.obstacles import words_differ
from probes.comparison.options import SamplingOptions
from probes.comparison.samples import Comparison, draw
from probes.verdict import Evidence, Pace, Pair, sample_exactly, sample_until_verdict
from replayer.decisions import Decision
from replayer.point import Arm, Sample
from replayer.request import ModelError, OutOfBudget
from replayer.sampler import Sampler

REFERENCE = 0
"""Stands for each point's reference decision, which is not drawn until the point's turn comes."""


class Contest(NamedTuple):
    comparison: Comparison
    arm: Arm


Start = Callable[[list[int]], Sequence[Contest | ModelError | None]]
"""Readies these points. An error or None is a point that is skipped."""


def as_it_is(decision: Decision, reference: Decision) -> Hashable:
    return REFERENCE if decision == reference else decision


@dataclass
class PairSource:
    sampler: Sampler
    evidence: Evidence
    start: Start
    options: SamplingOptions
    category: Callable[[Decision, Decision], Hashable] = as_it_is
    contests: dict[int, Contest] = field(default_factory=dict)
    """The points that were started, by index."""
    _drawn: Counter[int] = field(default_factory=Counter)

    def sample(self, pace: Pace | None = None) -> None:
        if self.options.samples:
            sample_exactly(self.evidence, self, self.options.samples)
        else:
            sample_until_verdict(self.evidence, self, self.options.pairs(len(self.evidence.points)), pace)

    def __call__(self, indexes: Sequence[int]) -> list[Pair | None]:
        wanted: list[tuple[int, int | None]] = []
        indexes = self._started(indexes)
        left = self.options.pairs(self.evidence.usable) - self._drawn.total()
        for index in indexes:
            if self.evidence.points[index].skipped:
                wanted.append((index, None))
            elif (left := left - 1) >= 0:
                self._drawn[index] += 1
                wanted.append((index, self._drawn[index]))
            else:
                break
        numbered = [(*self.contests[index], number) for index, number in wanted if number]
        draw(self.sampler, [(each, arm, n) for each, own, n in numbered for arm in (each.baseline, own)])
        pairs: list[Pair | None] = []
        for index, number in wanted:
            if number and not self._arrived(index, number):
                break  # A cap ended the run here.
            pairs.append(self._pair(index, number) if number else None)
        for index in {index for index, number in wanted if number}:
            self._review(index)
        return pairs

    def _started(self, indexes: Sequence[int]) -> Sequence[int]:
        """Start these points, and return those that started before a cap was reached."""
        points = self.evidence.points
        new = [i for i in dict.fromkeys(indexes) if i not in self.contests and not points[i].skipped]
        end = len(indexes)
        for index, outcome in zip(new, self.start(new) if new else (), strict=True):
            if isinstance(outcome, Contest):
                self.contests[index] = outcome
            elif isinstance(outcome, OutOfBudget):
                end = min(end, indexes.index(index))
            else:
                points[index].skipped = True
        return indexes[:end]

    def _arrived(self, index: int, number: int) -> bool:
        comparison, arm = self.contests[index]
        return all(number in comparison.drawn[each.name] for each in (comparison.baseline, arm))

    def _pair(self, index: int, number: int) -> Pair | None:
        comparison, arm = self.contests[index]
        reference, categories = comparison.reference, []
        for each in (comparison.baseline, arm):
            if not isinstance(sample := comparison.drawn[each.name][number], Sample):
                return None
            decision = sample.against(reference)
            categories.append(None if decision is None else self.category(decision, reference.decision))
        return Pair(*categories)

    def _review(self, index: int) -> None:
        (comparison, arm), point = self.contests[index], self.evidence.points[index]
        point.withheld, point.futile = comparison.withheld(arm), words_differ(comparison, arm)
        point.skipped = comparison.hopeless(arm)
