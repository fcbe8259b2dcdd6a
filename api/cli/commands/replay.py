from typing import Annotated

import typer

from api.cli import compare_options as shared
from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import Panel, Session, given
from api.cli.output import JsonFlag
from api.cli.results import print_result, run_and_keep
from api.cli.rule_options import RulesFile

app = typer.Typer()


@app.command(rich_help_panel=Panel.JUDGE)
@calls_model
def replay(
    session: Session,
    flags: ModelFlags,
    at: shared.At = None,
    arms: Annotated[
        str | None,
        typer.Option(
            help="Among full, before, compacted, reinjected, diluted and padded. "
            "The first is the baseline. Default: full,compacted."
        ),
    ] = None,
    samples: shared.Samples = None,
    rules: RulesFile = None,
    ask: Annotated[str | None, typer.Option(help="Put this question to the model at that point.")] = None,
    judge: shared.JudgeFlag = False,
    key_arguments: shared.KeyArgumentsOption = None,
    tools: shared.ToolsFile = None,
    system: shared.SystemFile = None,
    schemas: Annotated[int, typer.Option(help="How many tools the diluted and padded arms add.")] = 20,
    budget: shared.SampleBudget = None,
    alpha: shared.Alpha = None,
    margin: shared.Margin = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a branch point again with each history, and say whether the decision changed."""
    from api.cli.views.replay import show_replay
    from api.jobs.kinds.replay import Request, run

    request = Request(
        session=session,
        **given(at=at, arms=arms, samples=samples, ask=ask, judge=judge, schemas=schemas),
        **given(budget=budget, alpha=alpha, margin=margin),
        **shared.point_options(rules, tools, system, key_arguments),
        **flags.options,
    )
    result = print_result(run_and_keep("replay", run, request, flags), as_json, show_replay)
    raise typer.Exit(1 if result.verdict == "fail" else 0)
