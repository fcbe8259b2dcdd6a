from typing import Annotated

import typer

from api.cli import compare_options as shared
from api.cli.html_option import HtmlFile, write_html
from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import Panel, Session, wire
from api.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command(rich_help_panel=Panel.REPAIR)
@calls_model
def explain(
    session: Session,
    flags: ModelFlags,
    at: Annotated[
        int | None,
        typer.Option(help="The branch point. Default: the first choice after the latest compaction."),
    ] = None,
    call: Annotated[
        str | None, typer.Option(metavar="ID", help="The id of the tool call that went wrong.")
    ] = None,
    rules: shared.RulesFile = None,
    judge: shared.JudgeFlag = False,
    key_arguments: shared.KeyArgumentsOption = None,
    tools: shared.ToolsFile = None,
    system: shared.SystemFile = None,
    html: HtmlFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Find which lost events changed a decision, and a short pin that restores it."""
    from api import jobs
    from api.cli.views.explain import show_explanation
    from api.cli.views.usage import show_estimate
    from api.jobs.kinds.explanation import Request, run
    from replayer.estimate import Estimate

    request = Request(
        session=session,
        **shared.given(at=at, call=call, judge=judge),
        **shared.point_options(rules, tools, system, key_arguments),
        **flags.options,
    )
    wiring = wire()
    with flags.work(wiring) as work:
        result = run(request, work)
    jobs.keep(wiring, "explanation", request, result)
    if as_json:
        print_json(result)
    elif isinstance(result, Estimate):
        show_estimate(result)
    else:
        show_explanation(result)
    if not isinstance(result, Estimate):
        write_html(html, "explanation", result)
