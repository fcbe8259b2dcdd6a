"""How often the gate's test reaches each verdict, on a simulated suite whose truth is known.

python -m benchmarks.gate_simulation [RUNS [SEED]]
"""

import random
import sys
from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import NamedTuple

from probes.gate.options import GateOptions
from probes.verdict import Evidence, Pair, sample_until_verdict

MIXED_SUITE = [(0.97, 0.03)] * 14 + [(0.8, 0.15, 0.05)] * 4 + [(0.4, 0.3, 0.2, 0.1)] * 2
"""For each point, how likely each decision is."""


class Figures(NamedTuple):
    passed: float
    failed: float
    named: float
    """Runs that failed and named a point that flips."""
    calls: float
    """The median, without the reference calls."""


class Case(NamedTuple):
    flip: float
    """The share of compacted decisions that move to a new one."""
    everywhere: bool
    """At every point, or at one chosen at random."""
    target: str
    meets: Callable[[Figures], bool]


CASES = {
    "no change": Case(
        0,
        True,
        "pass ≥ 93%, fail ≤ 2%, ≤ 320 calls",
        lambda f: f.passed >= 0.93 and f.failed <= 0.02 and f.calls <= 320,
    ),
    "one point flips": Case(
        1, False, "fail and named ≥ 99%, ≤ 100 calls", lambda f: f.named >= 0.99 and f.calls <= 100
    ),
    "one point flips 40% of the time": Case(0.4, False, "fail ≥ 85%", lambda f: f.failed >= 0.85),
    "every point flips 30%": Case(0.3, True, "fail ≥ 92%", lambda f: f.failed >= 0.92),
    "every point flips 15%, the margin": Case(0.15, True, "pass ≤ 5%", lambda f: f.passed <= 0.05),
}


def run_once(chance: random.Random, suite: Sequence[Sequence[float]], flips: Sequence[float]) -> Evidence:
    def decide(point: int) -> int:
        return chance.choices(range(len(suite[point])), suite[point])[0]

    def draw(points: Sequence[int]) -> list[Pair]:
        return [Pair(decide(at), "new" if chance.random() < flips[at] else decide(at)) for at in points]

    evidence = Evidence([decide(point) for point in range(len(suite))])
    sample_until_verdict(evidence, draw, GateOptions(all=True).pairs(len(suite)))
    return evidence


def simulate(case: Case, runs: int, seed: int = 0, suite: Sequence[Sequence[float]] = MIXED_SUITE) -> Figures:
    chance, outcomes = random.Random(seed), []
    for _ in range(runs):
        chosen = chance.randrange(len(suite))
        flips = [case.flip if case.everywhere or point == chosen else 0 for point in range(len(suite))]
        outcomes.append((run_once(chance, suite, flips), flips))
    return Figures(
        passed=fmean(evidence.verdict == "pass" for evidence, _ in outcomes),
        failed=fmean(evidence.verdict == "fail" for evidence, _ in outcomes),
        named=fmean(any(flips[point] for point in evidence.changed) for evidence, flips in outcomes),
        calls=median(2 * sum(point.pairs for point in evidence.points) for evidence, _ in outcomes),
    )


def main(runs: int = 1000, seed: int = 0) -> None:
    print(f"{runs:,} runs, seed {seed}\n{'truth':36}{'pass':>7}{'fail':>8}{'named':>8}{'calls':>7}  target")
    for name, case in CASES.items():
        f = simulate(case, runs, seed)
        outcome = "met" if case.meets(f) else "MISSED"
        print(
            f"{name:36}{f.passed:7.1%}{f.failed:8.1%}{f.named:8.1%}{f.calls:7.0f}  {case.target}: {outcome}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
