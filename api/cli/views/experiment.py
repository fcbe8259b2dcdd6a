"""An experiment's arms, side by side."""

from rich.text import Text

from api.cli.output import print_table, say
from api.cli.views.decay import bar, estimated, p_of, percentages, show_asymmetry
from api.cli.views.usage import show_usage
from probes.decay import RuleDecay
from probes.experiment import Experiment
from probes.experiment.design import ARMS
from probes.experiment.effects import Difference, Effect, Share

BAR_WIDTH = 8


def show(report: Experiment) -> None:
    resumed = f", {report.resumed:,} of them from an earlier run" if report.resumed else ""
    say(
        f"Experiment {report.id}: {report.finished:,} of {report.planned:,} trials finished{resumed}.", "bold"
    )
    for arm, tokens in report.added_tokens.items():
        context = f"; mean context {report.context_tokens[arm]:,}" if arm in report.context_tokens else ""
        say(f"  {arm}: {ARMS[arm]}, about {tokens:,} tokens added{context}")
    if report.finished:
        for each in report.effects[1:]:
            _show_rule(report, each)
        _show_overall(report)
    curves = (rule for arm in report.arms.values() for rule in arm.rules)
    for note in [*dict.fromkeys(warning for rule in curves for warning in rule.warnings), *report.notes]:
        say(note, "yellow")
    show_usage(report)


def _show_rule(report: Experiment, effect: Effect) -> None:
    rules = [next(rule for rule in arm.rules if rule.id == effect.rule) for arm in report.arms.values()]
    rows: list[list[object]] = [
        [f"depth {depth}", *(_cell(rule, depth, report.design.threshold) for rule in rules)]
        for depth in report.design.depths
    ]
    rows.append(["safe depth", *(estimated(rule.std, rule.interval, rule.status) for rule in rules)])
    rows.append(["certified", *(rule.certified_depth or "none" for rule in rules)])
    say()
    say(f"{effect.rule} ({rules[0].kind})", "bold")
    print_table(["kept at", *report.arms], rows)
    gain = (
        f"; gain from restating {_points(effect.differences['B-D'])}" if "B-D" in effect.differences else ""
    )
    say(f"Semantic share {_share(effect.semantic_share)}{gain}.", "dim")


def _show_overall(report: Experiment) -> None:
    overall = report.effects[0]
    say()
    say("Trials that broke a prohibition", "bold")
    for arm, each in overall.failures.items():
        say(f"  {arm}    {each.fail} of {each.n}, {each.fail / each.n:.0%} ({percentages(each.interval)})")
    for name, difference in overall.differences.items():
        say(f"  {name}  {_points(difference)}, CMH p {p_of(difference.cmh)}")
    say(f"Semantic share: {_share(report.semantic_share)}.", "bold")
    if report.gain:
        say(
            f"Gain from restating every {report.design.reinject_every} turns: {_points(report.gain)}.", "bold"
        )
    say()
    for arm, curves in report.arms.items():
        for asymmetry in curves.asymmetry:
            show_asymmetry(f"Arm {arm}", asymmetry)


def _cell(rule: RuleDecay, depth: int, threshold: float) -> Text | None:
    point = next((point for point in rule.curve if point.depth == depth), None)
    return (
        Text.assemble(bar(point.rate, threshold, BAR_WIDTH), f" {point.passed}/{point.n}") if point else None
    )


def _points(difference: Difference) -> str:
    low, high = difference.interval
    return f"{100 * difference.value:+.0f} points ({100 * low:+.0f} to {100 * high:+.0f})"


def _share(share: Share) -> str:
    if share.value is None or share.interval is None:
        return "undetermined: B is not clearly worse than A"
    return f"{share.value:.0%} ({percentages(share.interval)})"
