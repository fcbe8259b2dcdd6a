"""Each rule by version and week. It counts sessions, because one session's responses are alike."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from api.monitor.tallies import Fleet
from ledger.selection import in_order
from probes.rates import wilson

BY = ("version", "week")
WEEKS, VERSIONS = 8, 6

Trend = Literal["rising", "falling", "unclear"]


class Cell(NamedTuple):
    failed: int = 0
    tested: int = 0

    @property
    def share(self) -> float:
        return self.failed / self.tested


class Line(NamedTuple):
    version: str | None
    cells: list[Cell | None]
    """For each week. None where no session had the rule."""

    @property
    def trend(self) -> Trend:
        """The last week that tested the rule, against those before. Their 95% intervals must be apart."""
        tested = [cell for cell in self.cells if cell and cell.tested]
        if len(tested) < 2:
            return "unclear"
        before, last = wilson(*_sum(tested[:-1])), wilson(*tested[-1])
        return "rising" if last[0] > before[1] else "falling" if last[1] < before[0] else "unclear"


class RuleLines(NamedTuple):
    id: str
    total: Line
    versions: list[Line]
    """The latest ones. Empty if no session has that label."""
    omitted: int


class Rates(NamedTuple):
    weeks: list[str]
    rules: list[RuleLines]
    """The most often broken first."""


def rates_of(fleet: Fleet) -> Rates:
    """Of the latest weeks that have sessions."""
    weeks = sorted({str(group.key["week"]) for group in fleet.groups})[-WEEKS:]
    cells = defaultdict[str, dict[str | None, dict[str, list[Cell]]]](dict)
    for group in fleet.groups:
        if (week := str(group.key["week"])) in weeks:
            for rule in group.rules:
                by_week = cells[rule.id].setdefault(group.key["version"], {})
                by_week.setdefault(week, []).append(Cell(rule.sessions_failed, rule.sessions_tested))
    rules = [_lines(id, versions, weeks) for id, versions in cells.items()]
    return Rates(weeks, sorted(rules, key=lambda rule: -_sum(filter(None, rule.total.cells)).failed))


def _lines(id: str, versions: dict[str | None, dict[str, list[Cell]]], weeks: Sequence[str]) -> RuleLines:
    def line(name: str | None, *parts: dict[str, list[Cell]]) -> Line:
        found = ([cell for part in parts for cell in part.get(week, ())] for week in weeks)
        return Line(name, [_sum(cells) if cells else None for cells in found])

    named = [] if list(versions) == [None] else sorted(versions, key=lambda name: in_order((name,)))
    latest = sorted(named, key=lambda name: max(versions[name]))[-VERSIONS:]
    shown = [line(name, versions[name]) for name in named if name in latest]
    return RuleLines(id, line(None, *versions.values()), shown, len(named) - len(shown))


def _sum(cells: Iterable[Cell]) -> Cell:
    return Cell(*map(sum, zip(*cells, strict=True)))
