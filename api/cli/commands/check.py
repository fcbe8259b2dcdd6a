from functools import partial
from typing import Annotated

import typer

from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import AllFlag, Panel, Sessions, given, wire
from api.cli.output import JsonFlag
from api.cli.results import print_result
from api.cli.rule_options import Presets, RulesFile, chosen_rules

app = typer.Typer()


@app.command(rich_help_panel=Panel.JUDGE)
@calls_model
def check(
    flags: ModelFlags,
    sessions: Sessions = None,
    every: AllFlag = False,
    rules: RulesFile = None,
    presets: Presets = None,
    limit: Annotated[int, typer.Option(min=0, help="Violations to show for each rule. --json has all.")] = 5,
    as_json: JsonFlag = False,
) -> None:
    """Judge recorded responses against rules, and against each session's own constraints."""
    from api import jobs
    from api.cli.views.check import show_check
    from api.jobs.kinds.check import Request, run

    fields = given(sessions=sessions, all=every, rules=chosen_rules(rules, presets))
    request = Request(**fields, **flags.options)
    with flags.work(wire()) as work:
        result = run(request, work)
    if result.model:  # Any other check is quick to repeat.
        jobs.keep(work.wiring, "check", request, result)
    report = print_result(result, as_json, partial(show_check, limit=limit))
    if report.violated:
        raise typer.Exit(1)
    if report.model and any(rule.undecided for rule in report.rules):
        raise typer.Exit(2)
