"""The samples drawn at branch points."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from probes.asking import UnusableAnswer
from probes.comparison.judge import Judge
from replayer.point import Arm, BranchPoint, Sample
from replayer.request import ModelError, NoDecision, OutOfBudget, TooLong
from replayer.rollouts import Baseline, Rollout, roll_out
from replayer.sampler import Sampler

HOPELESS_AFTER = 5
"""An arm whose first draws all fail is not asked again."""


class Comparison:
    """One point with its baseline. It remembers its samples, so that other arms share the baseline's."""

    def __init__(
        self, point: BranchPoint, baseline: Baseline, judge: Judge, rival: Arm | None = None
    ) -> None:
        """A `rival` is sampled in the baseline's place, which then gives only the reference."""
        self.point, self.baseline, self.judge = point, rival or baseline.arm, judge
        self.history = baseline.arm.name
        self.reference = judge.settle(baseline.reference)
        self.reference_recorded = baseline.recorded
        self.recorded = point.recorded
        with suppress(ModelError):  # It is only shown, so it can do without a judge.
            self.recorded = self.recorded and judge.settle(self.recorded)
        self.drawn: dict[str, dict[int, Sample | ModelError]] = defaultdict(dict)
        """By arm and number."""

    def samples(self, arm: Arm) -> list[Sample]:
        return self.all_samples(arm.name)

    def all_samples(self, *arms: str) -> list[Sample]:
        """Of the arms with these names, or of every arm."""
        drawn = (each for arm in arms or [*self.drawn] for each in self.drawn[arm].values())
        return [each for each in drawn if isinstance(each, Sample)]

    def errors(self, arm: Arm) -> list[ModelError]:
        return [each for each in self.drawn[arm.name].values() if isinstance(each, ModelError)]

    def withheld(self, arm: Arm) -> int:
        """How many more of the arm's draws failed than the baseline's, unless chance explains it."""
        own, drawn = self.errors(arm), self.drawn[self.baseline.name]
        theirs = sum(isinstance(drawn.get(number), ModelError) for number in self.drawn[arm.name])
        excess = max(len(own) - theirs, 0)
        if excess >= 2 * math.sqrt(len(own) + theirs):
            return excess
        # Outages hit both arms alike, but refusals in this arm alone are a difference.
        return 0 if theirs else sum(isinstance(error, NoDecision | UnusableAnswer) for error in own)

    def failure(self, arm: Arm) -> ModelError | None:
        """Why the arm or the baseline has given no sample at all."""
        failed = (self.errors(each) for each in (self.baseline, arm) if not self.samples(each))
        return next((errors[-1] for errors in failed if errors), None)

    def hopeless(self, arm: Arm) -> bool:
        failure = self.failure(arm)
        return isinstance(failure, TooLong) or (
            failure is not None and len(self.drawn[arm.name]) >= HOPELESS_AFTER
        )

    def pairs(self, arm: Arm) -> dict[int, tuple[Sample, Sample]]:
        """By number: the baseline's sample and the arm's, where there are both."""
        both = ((n, self.drawn[self.baseline.name].get(n), own) for n, own in self.drawn[arm.name].items())
        return {n: (a, b) for n, a, b in both if isinstance(a, Sample) and isinstance(b, Sample)}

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
