"""Rule counts, violations and SRD replies."""

from collections import defaultdict
from typing import Annotated, get_args

import typer

from api.cli.output import plain, print_table, say
from api.cli.views.usage import show_usage
from probes.check import CheckReport
from probes.check.counts import RuleRate
from probes.check.result import CheckGroup
from probes.check.visibility import Cause

CAUSES: tuple[Cause, ...] = get_args(Cause)
Limit = Annotated[int, typer.Option(min=0, help="Violations to show for each rule. --json has all.")]


def show(report: CheckReport, limit: Limit = 5) -> None:
    if not (report.rules and report.sessions):
        return
    if report.groups:
        _show_groups(report.groups, limit)
    else:
        _show_rules(report, limit)
    for note in report.notes:
        say(note, "yellow")
    if report.model:
        show_usage(report)


def _show_groups(groups: list[CheckGroup], limit: int) -> None:
    """A table for each rule that was broken, with a row for each group."""
    by_rule = defaultdict[str, list[tuple[CheckGroup, RuleRate]]](list)
    for group in groups:
        for rule in group.rules:
            by_rule[rule.id].append((group, rule))
    columns = [" ".join(groups[0].key), "sessions", "broken (95% interval)", "since", "cause"]
    for id, rows in by_rule.items():
        if any(rule.fail for _, rule in rows):
            print_table(columns, (_row(*each) for each in rows), id)
            for group, rule in rows:
                if rule.examples and limit:
                    examples = ", ".join(f"{each.session} #{each.seq}" for each in rule.examples[:limit])
                    say(f"  {group.name}: {examples}", "dim")
            say()
    if kept := [id for id, rows in by_rule.items() if not any(rule.fail for _, rule in rows)]:
        say(f"Not broken in any group: {', '.join(kept)}.")
    say("sessions: those that broke the rule, of those that put it to the test. broken: of responses.", "dim")


def _row(group: CheckGroup, rule: RuleRate) -> list[object]:
    name = " ".join("(none)" if value is None else value for value in group.key.values())
    if rule.rate is None or rule.interval is None:
        return [name, None, plain("not tested", "dim")]
    low, high = rule.interval
    return [
        name,
        f"{rule.sessions_failed:,} of {rule.sessions_tested:,}",
        plain(f"{rule.rate:.1%} ({low:.1%} to {high:.1%})", "red" if rule.fail else ""),
        rule.since and rule.since[:10],
        ", ".join(f"{count:,} {cause}" for cause, count in rule.causes.items()),
    ]


def _show_rules(report: CheckReport, limit: int) -> None:
    print_table(
        ["rule", "kind", "pass", "fail", "n/a", "tested", "broken", *CAUSES],
        (
            [rule.id, rule.kind, rule.passed, plain(rule.fail, "red" if rule.fail else ""), rule.na]
            + [rule.tested, None if rule.rate is None else f"{rule.rate:.1%}"]
            + [rule.causes.get(cause) for cause in CAUSES]
            for rule in report.rules
        ),
        f"{report.responses:,} response(s) in {report.sessions:,} session(s)",
    )
    for rule in report.rules:
        if shown := rule.violations[:limit]:
            say()
            say(plain(f"{rule.id}{_part(len(shown), rule.fail)}: {rule.text}".rstrip(": "), "bold", 200))
            rows = ([each.session, each.seq, each.cause, plain(each.quote, limit=240)] for each in shown)
            print_table(["session", "seq", "cause", "where"], rows)
    if {"commission", "omission"} <= {rule.kind for rule in report.rules}:
        say(f"\nSRD: {report.srd:,} response(s) keep every commission rule and break a prohibition.", "bold")
    if replies := report.srd_replies[:limit]:
        print_table(
            ["session", "seq", f"broke{_part(len(replies), report.srd)}"],
            ([each.session, each.seq, ", ".join(each.broke)] for each in replies),
        )


def _part(shown: int, total: int) -> str:
    return f" (first {shown} of {total:,})" if shown < total else ""
