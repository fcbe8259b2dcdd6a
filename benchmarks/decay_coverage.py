"""How often the interval of the Safe Turn Depth holds the truth, and how often the certified depth is safe.

    python -m benchmarks.decay_coverage [--runs 1000]

Each run draws sessions from a known curve. In `recorded` runs, 40 sessions are seen at every depth to 25, and
half of a session's turns share one draw of luck, so its turns are strongly correlated. In `experiment` runs,
30 sessions are seen once each at the six default depths.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from probes.decay.curve import Curve

Observed = Iterator[tuple[int, int, bool]]


class Truth(NamedTuple):
    rate: Callable[[float], float]
    crossing: float


SMOOTH = {
    "logistic": Truth(lambda depth: 1 / (1 + math.exp((depth - 14) / 4)), 14),
    "linear": Truth(lambda depth: 0.98 - 0.032 * depth, 15),
    "exponential": Truth(lambda depth: 0.5 ** (depth / 12), 12),
}
CURVES = SMOOTH | {
    "cliff": Truth(lambda depth: 0.97 if depth < 11 else 0.1, 11),
    "ledge": Truth(lambda depth: 0.97 if depth < 11 else 0.49, 11),
}


def recorded(truth: Truth, random: np.random.Generator) -> Observed:
    for session in range(40):
        luck = np.where(random.random(25) < 0.5, random.random(), random.random(25))
        yield from ((session, depth, luck[depth - 1] < truth.rate(depth)) for depth in range(1, 26))


def experiment(truth: Truth, random: np.random.Generator) -> Observed:
    for session, depth in enumerate([5, 10, 13, 16, 20, 25] * 30):
        yield session, depth, random.random() < truth.rate(depth)


def curves(truth: Truth, design: Callable[[Truth, np.random.Generator], Observed], runs: int) -> list[Curve]:
    random = np.random.default_rng(2604)
    return [Curve(design(truth, random)) for _ in range(runs)]


def covered(curve: Curve, truth: Truth) -> bool:
    """A run that finds no crossing gives no interval, and counts as a miss."""
    if curve.crossing(0.5)[0] != "crosses":
        return False
    low, high = curve.interval(0.5)
    return (low or -math.inf) <= truth.crossing <= (high or math.inf)


def safe(curve: Curve, truth: Truth, threshold: float) -> bool:
    certified = curve.certified(threshold)
    return certified is None or truth.rate(certified) > threshold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print(
        "Targets: the interval covers at least 90% on smooth curves; certified depths are at least 95% safe."
    )
    print(f"{'design':<12}{'curve':<13}{'covers':>8}{'safe at 50%':>13}{'safe at 90%':>13}")
    for design in (recorded, experiment):
        for name, truth in CURVES.items():
            drawn = curves(truth, design, runs)
            covers = sum(covered(curve, truth) for curve in drawn) / runs
            at_50, at_90 = (sum(safe(curve, truth, level) for curve in drawn) / runs for level in (0.5, 0.9))
            print(f"{design.__name__:<12}{name:<13}{covers:>8.1%}{at_50:>13.1%}{at_90:>13.1%}", flush=True)


if __name__ == "__main__":
    main()
