from typing import Annotated

import typer

from api.cli.html_option import HtmlFile, write_html
from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import AllFlag, Panel, Sessions, given
from api.cli.output import JsonFlag
from api.cli.plot_option import PlotFile, write_plot
from api.cli.results import print_result, run_and_keep
from api.cli.rule_options import Presets, RulesFile, Threshold, chosen_rules

app = typer.Typer()


@app.command(rich_help_panel=Panel.JUDGE)
@calls_model
def decay(
    flags: ModelFlags,
    sessions: Sessions = None,
    every: AllFlag = False,
    rules: RulesFile = None,
    presets: Presets = None,
    threshold: Threshold = 0.5,
    unit: Annotated[str, typer.Option(help="What depth counts: turn or response.")] = "turn",
    plot: PlotFile = None,
    html: HtmlFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure how compliance with each rule falls with depth, and how long a session is safe."""
    from api.cli.views.decay import show_decay
    from api.jobs.kinds.decay import Request, run

    fields = given(
        sessions=sessions,
        all=every,
        rules=chosen_rules(rules, presets),
        threshold=threshold,
        unit=unit.lower().removesuffix("s"),
    )
    request = Request(**fields, **flags.options)
    report = print_result(run_and_keep("decay", run, request, flags), as_json, show_decay)
    write_html(html, "decay", report)
    write_plot(plot, {"": report})
    if report.model and report.undecided:
        raise typer.Exit(2)
