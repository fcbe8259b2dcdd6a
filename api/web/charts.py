"""The geometry of charts, in percent of the plot, so that one drawing fits every width."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

Point = tuple[float, float]


class Dot(NamedTuple):
    first: int
    last: int
    passed: int
    n: int
    interval: tuple[float, float] | None


@dataclass
class Axis:
    low: float
    high: float
    ticks: list[float]

    @classmethod
    def up_to(cls, high: float, ticks: int, *, round_up: bool = False) -> Self:
        """From 0, with about so many ticks at whole, round values."""
        rough = max(high / ticks, 1)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        high = max(math.ceil(high / step) * step if round_up else high, 1)
        return cls(0, high, [index * step for index in range(int(high // step) + 1)])

    def share(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)


@dataclass
class Plot:
    across: Axis
    up: Axis

    def x(self, value: float) -> float:
        return self.across.share(value)

    def y(self, value: float) -> float:
        return round(100 - self.up.share(value), 2)

    def width(self, first: float, last: float) -> float:
        """Never so thin that it vanishes."""
        return round(max(self.x(last) - self.x(first), 0.25), 2)

    def line(self, points: Iterable[Point]) -> str:
        """The vertices of an SVG polyline or polygon."""
        return " ".join(f"{self.x(x):g},{self.y(y):g}" for x, y in points)

    def apart(self, values: Iterable[int], gap: float = 0.8) -> list[int]:
        """Of marks that would cover each other, the first."""
        kept: list[int] = []
        for value in sorted(values):
            if not kept or self.x(value) - self.x(kept[-1]) >= gap:
                kept.append(value)
        return kept


def size_plot(sizes: Sequence[Point]) -> Plot:
    return Plot(Axis.up_to(sizes[-1][0], 6), Axis.up_to(max(size for _, size in sizes), 3, round_up=True))


def rate_plot(high: float) -> Plot:
    return Plot(Axis.up_to(high, 6), Axis(0, 1, [0, 0.25, 0.5, 0.75, 1]))


def band(places: Sequence[float], intervals: Iterable[tuple[float, float]]) -> list[Point]:
    """The outline of the intervals: along their lower ends, and back along the upper."""
    lows, highs = zip(*intervals, strict=True)
    return [*zip(places, lows, strict=True), *zip(places[::-1], highs[::-1], strict=True)]


def runs(seqs: Iterable[int], slack: int) -> list[tuple[int, int]]:
    """Stretches of seqs in which neighbours are at most `slack` apart."""
    found: list[tuple[int, int]] = []
    for seq in sorted(seqs):
        if found and seq - found[-1][1] <= slack:
            found[-1] = found[-1][0], seq
        else:
            found.append((seq, seq))
    return found


def dots(points: Sequence[Any], axis: str, most: int = 100) -> list[Dot]:
    """A dot for each point of a curve or, where they would be too many, for each few neighbours."""
    size, found = math.ceil(len(points) / most) or 1, []
    for start in range(0, len(points), size):
        group = points[start : start + size]
        first, last = getattr(group[0], axis), getattr(group[-1], axis)
        passed, n = sum(each.passed for each in group), sum(each.n for each in group)
        found.append(Dot(first, last, passed, n, group[0].interval if size == 1 else None))
    return found
