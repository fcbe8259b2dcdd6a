from typing import Annotated

import typer

from api.cli import compare_options as shared
from api.cli.html_option import HtmlFile, write_html
from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import Panel, Session, given
from api.cli.output import JsonFlag
from api.cli.results import print_result, run_and_keep
from api.cli.rule_options import RulesFile

app = typer.Typer()


@app.command(rich_help_panel=Panel.REPAIR)
@calls_model
def explain(
    session: Session,
    flags: ModelFlags,
    at: shared.At = None,
    call: Annotated[
        str | None, typer.Option(metavar="ID", help="The id of the tool call that went wrong.")
    ] = None,
    rules: RulesFile = None,
    judge: shared.JudgeFlag = False,
    key_arguments: shared.KeyArgumentsOption = None,
    tools: shared.ToolsFile = None,
    system: shared.SystemFile = None,
    html: HtmlFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Find which lost events changed a decision, and a short pin that restores it."""
    from api.cli.views.explain import show_explanation
    from api.jobs.kinds.explanation import Request, run

    request = Request(
        session=session,
        **given(at=at, call=call, judge=judge),
        **shared.point_options(rules, tools, system, key_arguments),
        **flags.options,
    )
    result = print_result(run_and_keep("explanation", run, request, flags), as_json, show_explanation)
    write_html(html, "explanation", result)
