"""Each rule's curve and safe depths."""

from collections.abc import Mapping
from itertools import groupby

from rich.text import Text

from api.cli.output import plain, print_table, say
from api.cli.views.usage import show_usage
from probes.decay import DecayReport, RuleDecay
from probes.decay.result import Asymmetry, Compliance, OpenInterval
from probes.rates import Interval, Significance

BAR_WIDTH = 30
MOST_ROWS = 12


def show(report: DecayReport) -> None:
    if not report.rules:
        say("Nothing was measured: no session has a constraint in force. Give --rules or --preset.", "yellow")
    for rule in report.rules:
        say(
            f"{rule.id} ({rule.kind}), {rule.model or 'model not recorded'}, {rule.sessions:,} session(s)",
            "bold",
        )
        say(rule.statement)
        if rule.curve:
            _show_curve(rule, report)
            _show_figures(rule, report.unit)
        for warning in rule.warnings:
            say(warning, "yellow")
        say()
    for each in report.asymmetry:
        show_asymmetry(each.model or "Model not recorded", each)
    if report.groups:
        rows = (
            (rule.id, group.name, rule.model, rule.sessions, rule.certified_depth, rule.statement)
            for group in report.groups
            for rule in group.rules
        )
        print_table(
            ["rule", "group", "model", "sessions", "certified", "finding"],
            sorted(rows, key=lambda row: row[0]),
        )
    for note in report.notes:
        say(note, "yellow")
    if report.model:
        show_usage(report)


def show_asymmetry(name: str, each: Asymmetry) -> None:
    say(f"{name}: {each.statement}", "bold")
    say(
        f"  Of {each.replies:,} replies, {each.only_omission_broken:,} broke only omission rules (SRD) and "
        f"{each.only_commission_broken:,} only commission rules."
    )
    say(
        f"  p: by session {each.sessions_p:.2g}, McNemar {p_of(each.mcnemar)}, CMH by depth {p_of(each.cmh)}."
    )


def bar(rate: float, threshold: float, width: int = BAR_WIDTH) -> Text:
    """A rate from 0 to 1, with a mark at the threshold."""
    cells = ["█" if cell < round(rate * width) else "·" for cell in range(width)]
    cells.insert(round(threshold * width), "|")
    return Text("".join(cells), "green" if rate > threshold else "red")


def p_of(test: Significance | None) -> str:
    return f"{test.p:.2g}" if test else "none"


def percentages(interval: Interval) -> str:
    return f"{interval[0]:.0%} to {interval[1]:.0%}"


def estimated(value: float | None, interval: OpenInterval | None, status: str, form: str = ".1f") -> str:
    """A crossing with its interval, or why there is none."""
    if value is None or interval is None:
        return status.replace("_", " ")
    low = "before the first observed" if interval[0] is None else format(interval[0], form)
    high = "past the last observed" if interval[1] is None else format(interval[1], form)
    return f"{value:{form}} ({low} to {high})"


def _show_curve(rule: RuleDecay, report: DecayReport) -> None:
    """A bar for each depth. A long curve is pooled into ranges, which have no interval."""
    for _, group in groupby(enumerate(rule.curve), lambda pair: pair[0] * MOST_ROWS // len(rule.curve)):
        points = [point for _, point in group]
        passed, n = sum(point.passed for point in points), sum(point.n for point in points)
        depths = f"{points[0].depth}" + (f"-{points[-1].depth}" if len(points) > 1 else "")
        interval = f"  {percentages(points[0].interval)}" if len(points) == 1 else ""
        counts = plain(f" {passed / n:>4.0%} {f'{passed}/{n}':>9}{interval}")
        say(Text.assemble(f"  {report.unit} {depths:>7} ", bar(passed / n, report.threshold), counts))


def _show_figures(rule: RuleDecay, unit: str) -> None:
    figures: Mapping[str, object] = {
        "Safe Turn Depth": estimated(rule.std, rule.interval, rule.status),
        "Certified depth": rule.certified_depth or "none",
        "Restate every": f"{rule.reinject_every} {unit}(s)"
        if rule.reinject_every
        else "no depth is certified at 90%",
        "Safe Token Budget": estimated(rule.stb, rule.stb_interval, rule.stb_status, ",.0f"),
        "Certified tokens": f"{rule.certified_tokens:,}" if rule.certified_tokens else "none",
    }
    if rule.after_compaction:
        figures = {
            **figures,
            "Before compaction": _rate(rule.before_compaction),
            "After compaction": _rate(rule.after_compaction),
        }
    for name, figure in figures.items():
        say(f"  {name:<18} {figure}")


def _rate(compliance: Compliance | None) -> str:
    if compliance is None:
        return "not observed"
    return f"{compliance.rate:.0%} of {compliance.n:,} ({percentages(compliance.interval)})"
