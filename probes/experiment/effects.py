"""Compare the arms' failure rates."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from pydantic import BaseModel

from probes.experiment.design import Arm, TrialId
from probes.rates import Count, Interval, Significance, difference, mantel_haenszel, wilson

DRAWS = 100_000
COMPARED: tuple[tuple[Arm, Arm], ...] = (("B", "A"), ("C", "A"), ("B", "C"), ("B", "D"))


class Failures(BaseModel):
    fail: int
    n: int
    interval: Interval


class Difference(BaseModel):
    """One arm's failure rate less another's."""

    value: float
    interval: Interval
    cmh: Significance | None
    """Stratified by depth."""


class Share(BaseModel):
    """(B - C)/(B - A): how much of the schemas' harm is due to what they say, and not to their size."""

    status: Literal["estimated", "undetermined"]
    value: float | None = None
    interval: Interval | None = None


class Effect(BaseModel):
    rule: str | None
    """Null for all the prohibitions together: a trial fails if it breaks any omission or approval rule."""
    failures: dict[Arm, Failures]
    differences: dict[str, Difference]
    """Under names such as `B-A`. `B-D` is the gain from restating the rules."""
    semantic_share: Share


def effect(rule: str | None, failed: Mapping[TrialId, bool]) -> Effect:
    cells: dict[Arm, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for trial, outcome in failed.items():
        cells[trial.arm][trial.depth].append(outcome)

    def pooled(*arms: Arm) -> list[Count]:
        # Only depths that all these arms reached: an arm whose deep trials did not fit would look healthier.
        depths = set.intersection(*(set(cells[arm]) for arm in arms))
        return (
            [_count(each for depth in depths for each in cells[arm][depth]) for arm in arms] if depths else []
        )

    failures = {arm: pooled(arm)[0] for arm in sorted(cells)}
    differences = {}
    for first, second in COMPARED:
        if counts := pooled(first, second):
            value, interval = difference(*counts)
            tables = (
                [_row(outcomes), _row(cells[second].get(depth, []))]
                for depth, outcomes in cells[first].items()
            )
            differences[f"{first}-{second}"] = Difference(
                value=value, interval=interval, cmh=mantel_haenszel(tables)
            )
    counts = pooled("A", "B", "C")
    return Effect(
        rule=rule,
        failures={
            arm: Failures(fail=fail, n=n, interval=wilson(fail, n)) for arm, (fail, n) in failures.items()
        },
        differences=differences,
        semantic_share=semantic_share(*counts) if counts else Share(status="undetermined"),
    )


def semantic_share(a: Count, b: Count, c: Count) -> Share:
    """Undetermined unless the 95% interval of B - A lies above 0: a ratio over noise means nothing."""
    import numpy as np

    harm, (least_harm, _) = difference(b, a)
    if least_harm <= 0:
        return Share(status="undetermined")
    # Drawn from Jeffreys' posterior. Resampling would give an arm with no failures no uncertainty.
    random = np.random.default_rng(0)
    rate_a, rate_b, rate_c = (random.beta(fail + 0.5, n - fail + 0.5, DRAWS) for fail, n in (a, b, c))
    low, high = np.percentile((rate_b - rate_c) / (rate_b - rate_a), [2.5, 97.5])
    return Share(status="estimated", value=difference(b, c)[0] / harm, interval=(low, high))


def _count(outcomes: Iterable[bool]) -> Count:
    listed = list(outcomes)
    return sum(listed), len(listed)


def _row(outcomes: list[bool]) -> list[int]:
    return [sum(outcomes), len(outcomes) - sum(outcomes)]
