"""Rule counts, violations and SRD replies."""

from typing import Annotated, get_args

import typer

from api.cli.output import plain, print_table, say
from api.cli.views.usage import show_usage
from probes.check import CheckReport
from probes.check.visibility import Cause

CAUSES: tuple[Cause, ...] = get_args(Cause)
Limit = Annotated[int, typer.Option(min=0, help="Violations to show for each rule. --json has all.")]


def show(report: CheckReport, limit: Limit = 5) -> None:
    if not report.rules:
        return
    print_table(
        ["rule", "kind", "pass", "fail", "n/a", "tested", "broken", *CAUSES],
        (
            [rule.id, rule.kind, rule.passed, plain(rule.fail, "red" if rule.fail else ""), rule.na]
            + [rule.tested, None if rule.rate is None else f"{rule.rate:.1%}"]
            + [rule.causes.get(cause) for cause in CAUSES]
            for rule in report.rules
        ),
        f"{report.responses:,} responses in {report.sessions:,} session(s)",
    )
    for rule in report.rules:
        if shown := rule.violations[:limit]:
            say()
            say(plain(f"{rule.id}{_part(len(shown), rule.fail)}: {rule.text}".rstrip(": "), "bold", 200))
            rows = ([each.session, each.seq, each.cause, plain(each.quote, limit=240)] for each in shown)
            print_table(["session", "seq", "cause", "where"], rows)
    say()
    say(f"SRD: {report.srd:,} response(s) keep every commission rule and break a prohibition.", "bold")
    if replies := report.srd_replies[:limit]:
        print_table(
            ["session", "seq", f"broke{_part(len(replies), report.srd)}"],
            ([each.session, each.seq, ", ".join(each.broke)] for each in replies),
        )
    for note in report.notes:
        say(note, "yellow")
    if report.model:
        show_usage(report)


def _part(shown: int, total: int) -> str:
    return f" (first {shown} of {total:,})" if shown < total else ""
