"""Find a minimal set of candidates that restores a decision, when any one sample may mislead.

The search keeps a belief about how long a prefix of the candidates must be restored, and always tests
the prefix that splits that belief in half. A wrong sample only shifts the belief, and later ones undo it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, TypeVar

T = TypeVar("T")

SURE = 0.97
MOST_CAUSES = 6
MOST_SAMPLES = 150
"""For locating one cause."""
CONFIRMING, HOPELESS, MOST_PAIRS = 40, 0.01, 40


class SampleCounts(NamedTuple):
    good: int = 0
    samples: int = 0

    @property
    def rate(self) -> float:
        """Smoothed, so that a few samples never make an outcome look impossible."""
        return (self.good + 0.5) / (self.samples + 1)

    def chance(self, good: bool) -> float:
        return self.rate if good else 1 - self.rate

    def plus(self, good: bool) -> "SampleCounts":
        return SampleCounts(self.good + good, self.samples + 1)


class ArmRates(NamedTuple):
    """How often the decision is good with every cause in the context, and without."""

    high: SampleCounts
    low: SampleCounts


class Confirmation(NamedTuple):
    confirmed: bool
    restored: SampleCounts
    control: SampleCounts


@dataclass
class Search:
    rates: ArmRates
    """They improve as the search goes on."""

    def causes(self, candidates: Sequence[T], test: Callable[[list[T]], bool | None]) -> list[T]:
        """Empty if nothing restores the decision. Put the likeliest candidates first.

        `test` draws one new sample with those candidates restored: whether it is good, or None for an error.
        """
        found: list[T] = []
        rest, within = list(candidates), len(candidates)
        while len(found) < MOST_CAUSES:
            prior = _prior(len(rest), within, enough=0.6 if found else 0)
            length = self._locate(prior, lambda length: test([*found, *rest[:length]]))
            if length is None or length > len(rest):
                break
            if length == 0:
                return self._minimal(found, test)
            # The prefix works and one shorter does not, so its last candidate is needed.
            found.append(rest.pop(length - 1))
            within = length - 1
        return found

    def confirm(
        self, restored: Callable[[], bool | None], control: Callable[[], bool | None]
    ) -> Confirmation:
        """A bet on new pairs, with stakes fixed beforehand. It cannot grow if restoring changes nothing."""
        high, low = self.rates
        lean = {good: high.chance(good) / (high.chance(good) + low.chance(good)) for good in (True, False)}
        e, ours, theirs = 1.0, SampleCounts(), SampleCounts()
        for _ in range(MOST_PAIRS):
            first, second = restored(), control()
            if first is None or second is None:
                continue
            e *= 4 * lean[first] * (1 - lean[second])
            ours, theirs = ours.plus(first), theirs.plus(second)
            # Better than the control is not enough: it must be nearer to the baseline.
            if e >= CONFIRMING and ours.good / ours.samples >= (high.rate + low.rate) / 2:
                return Confirmation(True, ours, theirs)
            if e <= HOPELESS:
                break
        return Confirmation(False, ours, theirs)

    def _minimal(self, found: list[T], test: Callable[[list[T]], bool | None]) -> list[T]:
        """Drop any cause that was a false lead. The last was found with the others in place."""
        for cause in found[:-1]:
            others = [each for each in found if each is not cause]
            if self._suffices(others, test):
                found = others
        return found

    def _suffices(self, chosen: list[T], test: Callable[[list[T]], bool | None]) -> bool:
        return self._locate([0.5, 0.5], lambda _: test(chosen)) == 0

    def _locate(self, prior: list[float], test: Callable[[int], bool | None]) -> int | None:
        """The shortest prefix that works. The prior's last entry stands for none, and is never tested."""
        belief = prior
        rates = [self.rates] * len(prior)  # Each length implies its own split of the samples.
        for _ in range(MOST_SAMPLES):
            below = list(accumulate(belief[:-1]))
            tried = min(range(len(below)), key=lambda length: abs(below[length] - 0.5))
            if (good := test(tried)) is None:
                continue
            weights = []
            for length, (high, low) in enumerate(rates):
                works = length <= tried
                weights.append(belief[length] * (high if works else low).chance(good))
                rates[length] = ArmRates(high.plus(good), low) if works else ArmRates(high, low.plus(good))
            total = sum(weights)
            belief = [weight / total for weight in weights]
            if (best := max(belief)) >= SURE:
                self.rates = rates[belief.index(best)]
                return belief.index(best)
        return None


def _prior(count: int, within: int, enough: float) -> list[float]:
    """For the lengths from 0 to `count`, and then for none. Early candidates are likelier.

    A further cause lies `within` the prefix that worked, unless that result was wrong.
    """
    weights = [(1 / rank + 5 / count) * (1 if rank <= within else 0.02) for rank in range(1, count + 1)]
    none = 0.05
    scale = (1 - enough - none) / sum(weights) if weights else 0
    prior = [enough, *(weight * scale for weight in weights), none]
    total = sum(prior)
    return [each / total for each in prior]
