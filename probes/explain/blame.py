"""Is the compaction to blame? Pairs from the baseline and the compacted context settle that first."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from probes.explain.search import ArmRates, SampleCounts
from probes.verdict import Pair, PointEvidence

CONVINCING = 40
"""Arms that don't differ reach this evidence in at most one run of 40."""
FEWEST_PAIRS, USUAL_PAIRS, MOST_PAIRS = 20, 40, 60
ALIKE = 0.1
SUSPICIOUS = 2
SCATTERED = 0.3


@dataclass
class Blame:
    evidence: PointEvidence = field(default_factory=PointEvidence)

    def gather(self, draw: Callable[[], Pair | None]) -> None:
        """Draw pairs, None being one with an error, until the arms clearly differ or look alike."""
        for _ in range(MOST_PAIRS):
            if pair := draw():
                self.evidence.add(pair)
            if self.differs or (self.evidence.pairs >= FEWEST_PAIRS and self.gap <= ALIKE):
                return
            if self.evidence.scattered:
                return
            if self.evidence.pairs >= USUAL_PAIRS and not self.suspicious:
                return

    @property
    def differs(self) -> bool:
        return self.evidence.peak >= CONVINCING

    @property
    def suspicious(self) -> bool:
        return self.evidence.e >= SUSPICIOUS

    @property
    def gap(self) -> float:
        """The share of the baseline's samples that the compacted arm does not match."""
        unmatched = self.evidence.baseline - self.evidence.other
        return unmatched.total() / max(self.evidence.baseline.total(), 1)

    def is_good(self, outcome: Hashable | None) -> bool:
        """Whether the baseline gives this outcome more often than the compacted arm does."""
        baseline, other = self.evidence.baseline, self.evidence.other
        if outcome is None:
            return False
        if outcome in baseline or outcome in other:
            return baseline[outcome] > other[outcome]
        # A new outcome belongs to the arm that keeps producing new ones.
        return _one_offs(baseline) > max(_one_offs(other), SCATTERED)

    @property
    def rates(self) -> ArmRates:
        high, low = (
            SampleCounts(
                sum(n for outcome, n in counts.items() if self.is_good(outcome)), self.evidence.pairs
            )
            for counts in (self.evidence.baseline, self.evidence.other)
        )
        return ArmRates(high, low)


def _one_offs(counts: Counter[Hashable]) -> float:
    return sum(count == 1 for count in counts.values()) / max(counts.total(), 1)
