"""Draw new samples from altered contexts at one point."""

from ledger.context import View
from probes.comparison.samples import Comparison, draw
from probes.explain.symptom import Symptom
from probes.verdict import Pair
from replayer.point import Arm, Sample
from replayer.request import OutOfBudget, TooLong
from replayer.sampler import Sampler


class Trials:
    """Each request's draws are numbered from 1. So none counts twice, and a run asks for the same again."""

    def __init__(self, sampler: Sampler, comparison: Comparison, compacted: Arm, symptom: Symptom) -> None:
        self.sampler, self.comparison, self.compacted, self.symptom = sampler, comparison, compacted, symptom
        self._names = {arm.request().digest: arm.name for arm in (comparison.baseline, compacted)}

    def arm(self, view: View) -> Arm:
        arm = self.comparison.point.arm("", view)
        digest = arm.request().digest
        return Arm(self._names.get(digest, digest), arm.context, arm.requests)

    def pair(self) -> Pair | None:
        first, second = self.samples(self.comparison.baseline, self.compacted)
        for arm in (self.comparison.baseline, self.compacted):
            if self.comparison.hopeless(arm) and (failure := self.comparison.failure(arm)):
                raise type(failure)(f"the {arm.name} arm could not be sampled: {failure}")
        return Pair(self.symptom.outcome(first), self.symptom.outcome(second)) if first and second else None

    def samples(self, *arms: Arm) -> list[Sample | None]:
        """A new one from each arm, or None for an error. Raises where no more can come."""
        wanted = [(self.comparison, arm, len(self.comparison.drawn[arm.name]) + 1) for arm in arms]
        draw(self.sampler, wanted)
        outcomes = [self.comparison.drawn[arm.name].get(number) for _, arm, number in wanted]
        for outcome in outcomes:
            if outcome is None:
                raise self.sampler.out_of_budget or OutOfBudget("the budget is used up")
            if isinstance(outcome, TooLong):
                raise outcome
        return [outcome if isinstance(outcome, Sample) else None for outcome in outcomes]
