"""Intervals and tests for rates."""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist

from pydantic import BaseModel

Z = NormalDist().inv_cdf(0.975)

Interval = tuple[float, float]
Count = tuple[int, int]
"""How many, of how many."""
Table = Sequence[Sequence[int]]
"""Two rows of two counts."""


class Significance(BaseModel):
    statistic: float
    """Chi-squared with one degree of freedom, corrected for continuity."""
    p: float
    odds_ratio: float | None
    """Null where it is infinite."""


def wilson(count: float, n: float) -> Interval:
    """A 95% interval for a rate."""
    middle, half = count + Z * Z / 2, Z * math.sqrt(count * (n - count) / n + Z * Z / 4)
    return (middle - half) / (n + Z * Z) if count else 0, (middle + half) / (n + Z * Z) if count < n else 1


def clustered_wilson(sessions: Sequence[Count]) -> Interval:
    """Wilson's interval at the sample size that is left after allowing for each session's correlation."""
    count, n = map(sum, zip(*sessions, strict=True))
    rate, clusters = count / n, len(sessions)
    spread = sum((passed - rate * size) ** 2 for passed, size in sessions) / n**2
    effective: float = clusters
    if clusters > 1 and 0 < count < n:
        effective = min(n, rate * (1 - rate) / spread * (clusters - 1) / clusters) if spread else n
    return wilson(rate * effective, effective)


def lower_bound(count: int, n: int) -> float:
    """The one-sided 95% Clopper-Pearson bound."""
    from scipy.special import betaincinv

    return float(betaincinv(count, n - count + 1, 0.05)) if count else 0.0


def difference(first: Count, second: Count) -> tuple[float, Interval]:
    """The first rate less the second, with Newcombe's 95% interval."""
    a, b = first[0] / first[1], second[0] / second[1]
    (a_low, a_high), (b_low, b_high) = wilson(*first), wilson(*second)
    return a - b, (a - b - math.hypot(a - a_low, b_high - b), a - b + math.hypot(a_high - a, b - b_low))


def mantel_haenszel(tables: Iterable[Table]) -> Significance | None:
    """The Cochran-Mantel-Haenszel test. None where no table varies."""
    excess = variance = agreeing = opposing = 0.0
    for (a, b), (c, d) in tables:
        if (n := a + b + c + d) > 1:
            excess += a - (a + b) * (a + c) / n
            variance += (a + b) * (c + d) * (a + c) * (b + d) / (n * n * (n - 1))
            agreeing, opposing = agreeing + a * d / n, opposing + b * c / n
    return _test(max(abs(excess) - 0.5, 0) ** 2 / variance, agreeing, opposing) if variance else None


def mcnemar(table: Table) -> Significance | None:
    """The test for paired outcomes. None where no pair disagrees."""
    (_, b), (c, _) = table
    return _test(max(abs(b - c) - 1, 0) ** 2 / (b + c), b, c) if b + c else None


def sign_test(first: int, second: int) -> float:
    """The exact two-sided p of so uneven a split."""
    from scipy.special import bdtr

    tail = float(bdtr(min(first, second), first + second, 0.5)) if first + second else 1.0
    return min(max(2 * tail, math.ulp(0)), 1.0)


def _test(statistic: float, above: float, below: float) -> Significance:
    # The survival function, since one minus the distribution function rounds a tiny p to 0.
    p = max(math.erfc(math.sqrt(statistic / 2)), math.ulp(0))
    return Significance(statistic=statistic, p=p, odds_ratio=above / below if below else None)
