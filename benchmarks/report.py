"""Medians, and rows that set a figure against another and a target."""

import os
import platform
import sqlite3
import time
from collections.abc import Callable, Iterable
from statistics import median
from typing import Literal, NamedTuple

import psutil

RUNS = 3
COLUMNS = ("Measure", "turnledger", "Against", "Ratio", "Target", "Met")

Figures = dict[str, float]
Unit = Literal["seconds", "per second", "bytes", "times"]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def medians(runs: Iterable[Figures]) -> Figures:
    runs = list(runs)
    return {name: median(run[name] for run in runs) for name in runs[0]}


def typical(run: Callable[[], Figures]) -> Figures:
    """Each figure's median over three runs."""
    return medians(run() for _ in range(RUNS))


def typical_seconds(work: Callable[[], object], runs: int = RUNS) -> float:
    return median(seconds(work) for _ in range(runs))


class Row(NamedTuple):
    """`at_least` and `at_most` bound the ratio to what it is set `against`, or else the figure itself."""

    measure: str
    figure: float
    unit: Unit
    against: tuple[str, float] | None = None
    at_least: float | None = None
    at_most: float | None = None

    def cells(self) -> tuple[str, ...]:
        judged, unit, other, ratio = self.figure, self.unit, "", ""
        if self.against:
            name, theirs = self.against
            judged, unit = self.figure / theirs, "times"
            other, ratio = f"{name}: {shown(theirs, self.unit)}", shown(judged, unit)
        target = met = ""
        if self.at_least is not None:
            target, met = f"at least {shown(self.at_least, unit)}", "yes" if judged >= self.at_least else "no"
        elif self.at_most is not None:
            target, met = f"at most {shown(self.at_most, unit)}", "yes" if judged <= self.at_most else "no"
        return self.measure, shown(self.figure, self.unit), other, ratio, target, met


def shown(figure: float, unit: Unit) -> str:
    if unit == "per second":
        return f"{figure:,.0f}/s"
    if unit == "bytes":
        return f"{figure / 1e6:,.0f} MB"
    if unit == "times":
        return f"{figure:.3g}"
    scale, name = (1, "s") if figure >= 0.9995 else (1e3, "ms") if figure >= 1e-4 else (1e6, "µs")
    return f"{figure * scale:.3g} {name}"


def report(measured: Iterable[Row]) -> None:
    """Print each row as it is measured, and then all of them as a table."""
    started, load, rows = time.monotonic(), psutil.getloadavg()[0], []
    try:
        for row in measured:
            rows.append(row.cells())
            print("{:<62} {:>10}  {:<36} {:>7}  {:<16} {}".format(*rows[-1]).rstrip(), flush=True)
    finally:
        print()
        for cells in (COLUMNS, ("---",) * len(COLUMNS), *rows):
            print(f"| {' | '.join(cells)} |")
        took = time.monotonic() - started
        print(
            f"\n{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
            f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Python {platform.python_version()}, "
            f"SQLite {sqlite3.sqlite_version}. Load {load:.1f} at the start; {took:.0f} s."
        )
