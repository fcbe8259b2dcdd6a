"""The samples drawn at branch points, and the pairs that they give to the test."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from probes.comparison.judge import Judge
from probes.verdict import Pair
from replayer.point import Arm, BranchPoint, Sample
from replayer.request import ModelError, OutOfBudget, TooLong
from replayer.rollouts import Baseline, Rollout, roll_out
from replayer.sampler import Sampler

HOPELESS_AFTER = 5
"""An arm whose first draws all fail is not asked again."""


class Comparison:
    """One point with its baseline. It remembers its samples, so that other arms share the baseline's."""

    def __init__(self, point: BranchPoint, baseline: Baseline, judge: Judge) -> None:
        self.point, self.baseline, self.judge = point, baseline.arm, judge
        self.reference = judge.settle(baseline.reference)
        self.reference_recorded = baseline.recorded
        self.recorded = point.recorded
        with suppress(ModelError):  # It is only shown, so it can do without a judge.
            self.recorded = self.recorded and judge.settle(self.recorded)
        self.drawn: dict[str, dict[int, Sample | ModelError]] = defaultdict(dict)
        """By arm and number."""

    def samples(self, arm: Arm) -> list[Sample]:
        return [each for each in self.drawn[arm.name].values() if isinstance(each, Sample)]

    def errors(self, arm: Arm) -> list[ModelError]:
        return [each for each in self.drawn[arm.name].values() if isinstance(each, ModelError)]

    def failure(self, arm: Arm) -> ModelError | None:
        """Why the arm or the baseline has given no sample at all."""
        failed = (self.errors(each) for each in (self.baseline, arm) if not self.samples(each))
        return next((errors[-1] for errors in failed if errors), None)

    def hopeless(self, arm: Arm) -> bool:
        failure = self.failure(arm)
        return isinstance(failure, TooLong) or (
            failure is not None and len(self.drawn[arm.name]) >= HOPELESS_AFTER
        )

    def pair(self, arm: Arm, number: int) -> Pair | None:
        first, second = self.drawn[self.baseline.name].get(number), self.drawn[arm.name].get(number)
        if isinstance(first, Sample) and isinstance(second, Sample):
            return Pair(first.against(self.reference), second.against(self.reference))
        return None

    def keep(self, rollout: Rollout, outcome: Sample | ModelError) -> None:
        try:
            outcome = self.judge.settle(outcome) if isinstance(outcome, Sample) else outcome
        except ModelError as error:
            outcome = error
        if not isinstance(outcome, OutOfBudget):
            self.drawn[rollout.arm.name][rollout.number] = outcome


def draw(sampler: Sampler, wanted: Sequence[tuple[Comparison, Arm, int]]) -> None:
    """Put each wanted sample in its comparison, if the budget allows."""
    new = [
        (comparison, Rollout(comparison.point, arm, n, ahead=not comparison.reference.ends_in_lookup))
        for comparison, arm, n in wanted
        if n not in comparison.drawn[arm.name]
    ]
    arrived: dict[Comparison, list[tuple[Rollout, Sample | ModelError]]] = defaultdict(list)
    for (comparison, rollout), outcome in zip(
        new, roll_out(sampler, [rollout for _, rollout in new]), strict=True
    ):
        arrived[comparison].append((rollout, outcome))

    def keep_in_order(comparison: Comparison) -> None:
        for rollout, outcome in arrived[comparison]:
            comparison.keep(rollout, outcome)

    sampler.map(keep_in_order, arrived)


@dataclass
class PairSource:
    """Draws pairs of a baseline and the arm beside it. It is the `draw` of `probes.verdict`."""

    sampler: Sampler
    contests: Sequence[tuple[Comparison, Arm]]

    def __post_init__(self) -> None:
        self._drawn = Counter[int]()

    def __call__(self, indexes: Sequence[int]) -> list[Pair | None]:
        if all(comparison.hopeless(arm) for comparison, arm in self.contests):
            return []
        wanted = []
        for index in indexes:
            self._drawn[index] += 1
            comparison, arm = self.contests[index]
            wanted.append((comparison, arm, self._drawn[index], comparison.hopeless(arm)))
        draw(
            self.sampler,
            [
                (comparison, each, n)
                for comparison, arm, n, skip in wanted
                if not skip
                for each in (comparison.baseline, arm)
            ],
        )
        pairs = []
        for comparison, arm, number, skip in wanted:
            if not skip and any(
                number not in comparison.drawn[each.name] for each in (comparison.baseline, arm)
            ):
                break  # The budget ended here.
            pairs.append(comparison.pair(arm, number))
        return pairs
