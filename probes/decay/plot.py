"""Draw compliance curves as PNG or SVG."""

import io
import math
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING

from probes.decay.result import DecayReport, DepthPoint, RuleDecay, TokenPoint

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_RULES = 24
RULES_ACROSS = 2

# Okabe and Ito's colours, each with its own marker, so that lines differ without colour too.
_STYLES = (("#0072B2", "o"), ("#D55E00", "s"), ("#009E73", "^"), ("#CC79A7", "D"), ("#E69F00", "v"))


def plot(reports: Mapping[str, DecayReport], format: str, title: str = "") -> bytes:
    """Two panels for each rule, by depth and by tokens, with a line for each named report and model."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    lines: dict[str, dict[str, RuleDecay]] = {}
    for name, report in reports.items():
        for rule in report.rules:
            label = name or rule.model or "model not recorded"
            lines.setdefault(f"{rule.id} ({rule.kind})", {})[_printable(label)] = rule
    shown = list(lines.items())[:MOST_RULES]
    labels = list(dict.fromkeys(label for _, rules in shown for label, rule in rules.items() if rule.curve))
    first = next(iter(reports.values()))
    across, down = 2 * min(len(shown), RULES_ACROSS) or 2, math.ceil(len(shown) / RULES_ACROSS) or 1
    # A rule's id is the user's text, and `$` in it must not start a formula.
    settings = {"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}
    with rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((max(3.1 * across, 8), 2.3 * down + 0.9), layout="constrained")
        handles = {}
        for index, (heading, rules) in enumerate(shown):
            by_depth, by_tokens = (figure.add_subplot(down, across, 2 * index + side) for side in (1, 2))
            for label, rule in rules.items():
                if rule.curve:
                    style = _STYLES[labels.index(label) % len(_STYLES)]
                    _draw(by_depth, {point.depth: point for point in rule.curve}, *style)
                    _draw(by_tokens, {point.tokens: point for point in rule.token_curve}, *style)
                    handles[label] = by_depth.lines[-1]
            _frame(by_depth, f"depth in {first.unit}s", first.threshold)
            _frame(by_tokens, "context tokens", first.threshold)
            by_depth.set_title(_printable(heading), loc="left", fontweight="bold")
        if handles:
            figure.legend(handles.values(), handles, loc="outside lower center", ncols=4, frameon=False)
        more = f" (the first {MOST_RULES} of {len(lines)} rules)" if len(lines) > MOST_RULES else ""
        figure.suptitle(
            _printable(title or "Compliance") + f"{more}: observed, 95% interval and fitted curve"
        )
        image = io.BytesIO()
        figure.savefig(image, format=format, dpi=110)
    return image.getvalue()


def _draw(axes: "Axes", points: Mapping[int, DepthPoint | TokenPoint], colour: str, marker: str) -> None:
    places = list(points)
    low, high = zip(*(point.interval for point in points.values()), strict=True)
    axes.fill_between(places, low, high, color=colour, alpha=0.12, linewidth=0)
    axes.plot(places, [point.fitted for point in points.values()], color=colour, linewidth=1.4)
    rates = [point.rate for point in points.values()]
    axes.plot(places, rates, marker, color=colour, markersize=4 if len(places) < 60 else 1, alpha=0.8)


def _frame(axes: "Axes", axis: str, threshold: float) -> None:
    from matplotlib.ticker import MaxNLocator

    axes.axhline(threshold, color="0.45", linestyle=":", linewidth=1)
    axes.set(xlabel=axis, ylim=(-0.04, 1.04))
    axes.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.spines[["top", "right"]].set_visible(False)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text[:90])
