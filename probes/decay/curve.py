"""Where a falling curve of compliance reaches a threshold."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression
from scipy.sparse import csr_array

from probes.decay.observations import Observation
from probes.decay.result import OpenInterval, Status
from probes.rates import lower_bound

FEWEST_SESSIONS = 3
RESAMPLES = 1000
CELLS_AT_ONCE = 500_000
MOST_BINS = 40
BIN_SIZE = 30

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class Curve:
    """Pass rates along an axis, from (session, place, passed) with at most one for a session at a place."""

    def __init__(self, observations: Iterable[tuple[int, int, bool]]) -> None:
        sessions, places, self._passed = np.array(list(observations), dtype=np.int64).T
        self._session = np.unique(sessions, return_inverse=True)[1]
        self.places, self._place = np.unique(places, return_inverse=True)
        self.sessions = int(self._session.max()) + 1
        self.passes, self.counts = np.bincount(self._place, self._passed), np.bincount(self._place)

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
        return _fit(self.passes / self.counts, self.counts)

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
        random, even = np.random.default_rng(0), np.full(self.sessions, 1 / self.sessions)
        cells = (self._session, self._place)
        passes, counts = (csr_array((each, cells)) for each in (self._passed, np.ones_like(self._passed)))
        at_once = max(CELLS_AT_ONCE // max(self.sessions, len(self.places)), 1)
        places: list[float] = []
        while left := RESAMPLES - len(places):
            drawn = random.multinomial(self.sessions, even, min(left, at_once))
            places += _fitted_crossings(self.places, drawn @ passes, drawn @ counts, threshold).tolist()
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


def crossing(places: Integers, rates: Floats, threshold: float) -> float:
    """Where the line through the rates first falls to the threshold. Infinite outside the observed places."""
    return float(_crossings(np.zeros_like(places), places, rates, threshold)[0])


def _fitted_crossings(places: Integers, passes: Integers, counts: Integers, threshold: float) -> Floats:
    """A falling curve for each row. Rows are offset downwards and joined, so that one fit serves all."""
    rows, columns = np.nonzero(counts)
    weights = counts[rows, columns]
    fitted = _fit(passes[rows, columns] / weights - 2 * rows, weights) + 2 * rows
    return _crossings(rows, places[columns], fitted, threshold)


def _crossings(rows: Integers, places: Integers, rates: Floats, threshold: float) -> Floats:
    """`crossing` for curves that are laid end to end. `rows` numbers the curve of each point, from 0."""
    above = np.round(rates - threshold, 9)
    found = np.full(rows[-1] + 1, math.inf)
    fallen = np.flatnonzero(above <= 0)
    first = fallen[np.unique(rows[fallen], return_index=True)[1]]
    opening = np.diff(rows, prepend=-1)[first] > 0
    start, later = first[opening], first[~opening]
    found[rows[start]] = np.where(above[start] < 0, -math.inf, places[start])
    share = above[later - 1] / (above[later - 1] - above[later])
    found[rows[later]] = places[later - 1] + share * (places[later] - places[later - 1])
    return found


def _fit(rates: Floats, weights: Integers) -> Floats:
    fitted: Floats = isotonic_regression(rates, weights=weights, increasing=False).x
    return fitted
