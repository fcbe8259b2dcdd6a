"""The test of `--against`: is the candidate no worse than the current compactor?

Both are held to the decision that the whole history gives. So a candidate that restores a decision has not
"changed" it, and one that loses only what is lost today passes.
"""

from collections.abc import Hashable, Iterator
from typing import cast

from probes.comparison.pairs import REFERENCE, Contest
from probes.verdict import Evidence, PointEvidence
from replayer.decisions import Decision

CURRENT = "current"
DEPARTS, OFFENDS = 1, 2

BOTH_DEPART = (
    "Both compactors depart from the whole history's decision, in different ways, "
    "so neither can be called better."
)


def badness(decision: Decision, reference: Decision) -> int:
    if decision == reference:
        return REFERENCE
    harmless = decision.broken <= reference.broken and decision.rejected <= reference.rejected
    return DEPARTS if harmless else OFFENDS


class WorseAtPoint(PointEvidence):
    """The evidence that the other arm's decisions, which are ranks of `badness`, are worse."""

    @property
    def novel(self) -> int:
        worst = max(cast(list[int], [*self.baseline]), default=REFERENCE)
        return sum(self.other[rank] for rank in range(worst + 1, OFFENDS + 1))

    def _lean(self, decision: Hashable) -> float:
        """Never less for a better rank, so that an improvement earns nothing."""
        return max(PointEvidence._lean(self, rank) for rank in range(cast(int, decision), OFFENDS + 1))


class NoWorse(Evidence):
    def __init__(self, points: int, alpha: float, margin: float) -> None:
        super().__init__([REFERENCE] * points, alpha, margin)
        self.points = [WorseAtPoint() for _ in range(points)]

    def _passing_gain(self, a: bool, b: bool, decided: bool) -> float:
        """On the rates' difference. Their ratio says nothing where the current compactor always fails."""
        return (b - a + self.margin) / (1 - self.margin) if decided else -a


def incomparable(contest: Contest) -> Iterator[str]:
    comparison, arm = contest
    reference = comparison.reference.decision
    current = {each.decision for each in comparison.samples(comparison.baseline)}
    worst = max((badness(each, reference) for each in current), default=REFERENCE)
    own = [each.decision for each in comparison.samples(arm)]
    strange = sum(each not in current and REFERENCE < worst <= badness(each, reference) for each in own)
    if 2 * strange > len(own):
        yield BOTH_DEPART
