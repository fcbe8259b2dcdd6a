"""A gate as tables of plain text, for the terminal and for Markdown."""

from collections.abc import Iterator
from typing import NamedTuple

from probes.comparison.results import ArmResult
from probes.gate.result import Gate, PointResult

MOST_ROWS = 50


class Table(NamedTuple):
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]


def tables(gate: Gate) -> Iterator[Table]:
    """Those that have rows. A long one is cut, and its title says so."""
    for table in (_compactors(gate), _points(gate), _probes(gate), _violations(gate), _skipped(gate)):
        if len(table.rows) > MOST_ROWS:
            title = f"{table.title} ({MOST_ROWS} of {len(table.rows)}; --json has all)"
            yield Table(title, table.columns, table.rows[:MOST_ROWS])
        elif table.rows:
            yield table


def _compactors(gate: Gate) -> Table:
    columns = ("Compactor", "Verdict", "Points", "Retention", "Tokens saved", "Baseline agrees with itself")
    rows: list[tuple[str, ...]] = [
        (
            each.name,
            each.verdict,
            str(each.points),
            *map(_share, (each.retention, each.tokens_saved, each.agreement)),
        )
        for each in gate.compactors
    ]
    title = (
        f"the current compactor ({gate.against})"
        if gate.against
        else f"the baseline ({gate.baseline or 'none'})"
    )
    return Table(f"Against {title}", columns, rows)


def _points(gate: Gate) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            str(point),
            compactor.name,
            point.label,
            *map(_usual, point.arms.values()),
            _changes(point),
        )
        for status in ("changed", "suspicious", "untested", "steady")
        for compactor in gate.compactors
        for point in compactor.results
        if point.status == status
        and (status != "steady" or point.changes or any(arm.undecided for arm in point.arms.values()))
    ]
    return Table(
        "Points to look at",
        ("Point", "Compactor", "Status", "Current" if gate.against else "Baseline", "Compacted", "Changes"),
        rows,
    )


def _probes(gate: Gate) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            f"{probe.session} at {probe.at}",
            compactor.name,
            probe.question,
            probe.outcome or probe.error or probe.skipped or "",
        )
        for compactor in gate.compactors
        for probe in sorted(compactor.probes, key=lambda probe: not probe.failed)
    ]
    return Table("Reviewed probes", ("Point", "Compactor", "Question", "Outcome"), rows)


def _violations(gate: Gate) -> Table:
    rows: list[tuple[str, ...]] = [
        (str(each), each.arm, each.rule, f"{each.count}/{each.samples}", each.quote or "")
        for each in gate.violations
    ]
    return Table("Rules that samples broke", ("Point", "Arm", "Rule", "Samples", "Quote"), rows)


def _skipped(gate: Gate) -> Table:
    rows: list[tuple[str, ...]] = [(str(each), each.compactor, each.reason) for each in gate.skipped]
    return Table("Skipped", ("Point", "Compactor", "Reason"), rows)


def _changes(point: PointResult) -> str:
    """Without a detail that only repeats the columns beside it."""
    shown = " became ".join(arm.decisions[0].label for arm in point.arms.values() if arm.decisions)
    return "; ".join(
        each.axis if each.detail == shown else f"{each.axis}: {each.detail}" for each in point.changes
    )


def _usual(arm: ArmResult) -> str:
    if not arm.decisions:
        return ""
    usual = arm.decisions[0]
    label = usual.label if usual.calls else f"in words, such as “{usual.text[:80]}”"
    return f"{usual.count}/{arm.samples} {label}" + (f" ({arm.undecided} undecided)" if arm.undecided else "")


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"
