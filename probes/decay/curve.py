"""Where a falling curve of compliance reaches a threshold."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from probes.decay.document import OpenInterval, Status
from probes.decay.observations import Observation
from probes.rates import lower_bound

FEWEST_SESSIONS = 3
RESAMPLES = 1000
MOST_BINS = 40
BIN_SIZE = 30

Floats = NDArray[np.float64]


class Curve:
    """Pass rates along an axis, from (session, place, passed) with at most one for a session at a place."""

    def __init__(self, observations: Iterable[tuple[int, int, bool]]) -> None:
        sessions, places, self._passed = np.array(list(observations), dtype=np.int64).T
        self._session = np.unique(sessions, return_inverse=True)[1]
        self.places, self._place = np.unique(places, return_inverse=True)
        self.sessions = int(self._session.max()) + 1
        self.passes, self.counts = self._counted(np.ones(self.sessions))

    @classmethod
    def by_depth(cls, observations: Iterable[Observation]) -> "Curve":
        """A session that comes to a depth twice, after a restatement or a rewind, must pass it both times."""
        passed: dict[tuple[int, int], bool] = {}
        for each in observations:
            passed[each.session, each.depth] = each.passed and passed.get((each.session, each.depth), True)
        return cls((*key, value) for key, value in passed.items())

    @classmethod
    def by_tokens(cls, observations: Sequence[Observation]) -> "Curve":
        """Bins of about equal count, each at its mean. A session gives a bin its first observation there."""
        tokens = np.array([each.tokens for each in observations])
        wanted = max(len({each.depth for each in observations}), len(observations) // BIN_SIZE)
        cuts = np.linspace(0, len(tokens), min(wanted, MOST_BINS), endpoint=False).round().astype(int)
        bins = np.searchsorted(np.sort(tokens)[cuts], tokens, side="right")
        chosen: dict[int, dict[int, Observation]] = {}
        for bin, each in zip(bins.tolist(), observations, strict=True):
            chosen.setdefault(bin, {}).setdefault(each.session, each)
        means = {
            bin: sum(each.tokens for each in group.values()) // len(group) for bin, group in chosen.items()
        }
        return cls((each.session, means[bin], each.passed) for bin in chosen for each in chosen[bin].values())

    @cached_property
    def fitted(self) -> Floats:
        return _fit(self.passes, self.counts)

    def points(self) -> Iterable[tuple[int, int, int, float]]:
        """Each place with its passes, its observations and its fitted rate."""
        for place, passes, count, fitted in zip(
            self.places, self.passes, self.counts, self.fitted, strict=True
        ):
            yield int(place), int(passes), int(count), float(fitted)

    def crossing(self, threshold: float) -> tuple[Status, float | None]:
        place = crossing(self.places, self.fitted, threshold)
        # A fall that only one or two long sessions reach says more about them than about depth.
        witnesses = self._session if place == math.inf else self._session[self.places[self._place] >= place]
        if len(np.unique(witnesses)) < FEWEST_SESSIONS:
            return "too_little_data", None
        if math.isinf(place):
            return "not_reached" if place > 0 else "below_at_start", None
        return "crosses", place

    def interval(self, threshold: float) -> OpenInterval:
        """A 95% interval from resampling whole sessions. A resample that never crosses counts as infinite."""
        random = np.random.default_rng(0)
        places = []
        for _ in range(RESAMPLES):
            drawn = np.bincount(random.integers(self.sessions, size=self.sessions), minlength=self.sessions)
            passes, counts = self._counted(drawn.astype(float))
            seen = counts > 0
            places.append(crossing(self.places[seen], _fit(passes[seen], counts[seen]), threshold))
        places.sort()
        low, high = places[RESAMPLES // 40 - 1], places[-(RESAMPLES // 40)]
        return (
            round(low, 2) if math.isfinite(low) else None,
            round(high, 2) if math.isfinite(high) else None,
        )

    def certified(self, threshold: float) -> int | None:
        """The last place before the first whose lower bound is not above the threshold."""
        certified = None
        for place, passes, count, _ in self.points():
            if lower_bound(passes, count) <= threshold:
                break
            certified = place
        return certified

    def _counted(self, session_weights: Floats) -> tuple[Floats, Floats]:
        weights = session_weights[self._session]
        passes, counts = (np.bincount(self._place, each) for each in (weights * self._passed, weights))
        return np.asarray(passes, dtype=float), np.asarray(counts, dtype=float)


def crossing(places: NDArray[np.int64], rates: Floats, threshold: float) -> float:
    """Where the line through the rates first falls to the threshold. Infinite outside the observed places."""
    above = np.round(rates - threshold, 12)
    first = int(np.argmax(above <= 0))
    if above[first] > 0:
        return math.inf
    if first == 0:
        return -math.inf if above[0] < 0 else float(places[0])
    share = above[first - 1] / (above[first - 1] - above[first])
    return float(places[first - 1] + share * (places[first] - places[first - 1]))


def _fit(passes: Floats, counts: Floats) -> Floats:
    fitted: Floats = isotonic_regression(passes / counts, weights=counts, increasing=False).x
    return fitted
