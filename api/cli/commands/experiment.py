from pathlib import Path
from typing import Annotated

import typer

from api.cli.html_option import HtmlFile, write_html
from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import Panel, given
from api.cli.output import JsonFlag
from api.cli.plot_option import PlotFile, write_plot
from api.cli.results import print_result, run_and_keep
from api.cli.rule_options import Presets, RulesFile, Threshold, chosen_rules

app = typer.Typer()


@app.command(rich_help_panel=Panel.JUDGE)
@calls_model
def experiment(
    flags: ModelFlags,
    trials: Annotated[int, typer.Option(help="Sessions for each arm and depth.")] = 30,
    depths: Annotated[str, typer.Option(help="The turns at which a reply is scored.")] = "5,10,13,16,20,25",
    scenario: Annotated[Path | None, typer.Option(help="Your own prompt, rules, turns and tools.")] = None,
    rules: RulesFile = None,
    presets: Presets = None,
    schemas: Annotated[int, typer.Option(help="How many cloud schemas arm B adds, of 470 tokens each.")] = 20,
    lead: Annotated[int, typer.Option(help="How many turns before the scored one they are added.")] = 8,
    reinject_every: Annotated[
        int | None, typer.Option(help="Add arm D: arm B, with the rules restated every N turns.", metavar="N")
    ] = None,
    delivery: Annotated[
        str, typer.Option(help="Where the rules arrive: system, or tool at turn 2.")
    ] = "system",
    scripted: Annotated[
        bool, typer.Option("--scripted", help="Take earlier replies from the scenario: one call a trial.")
    ] = False,
    words: Annotated[int | None, typer.Option(help="Ask for replies of at most this many words.")] = None,
    threshold: Threshold = 0.5,
    plot: PlotFile = None,
    html: HtmlFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure on a model how rules decay, and whether added tool schemas hasten it."""
    from api.cli.views.experiment import show_experiment
    from api.jobs.kinds.experiment import Request, run
    from probes.experiment import load_scenario
    from probes.experiment.design import ARMS

    own_rules = chosen_rules(rules, presets)
    fields = given(
        scenario=load_scenario(scenario, own_rules) if scenario else None,
        rules=own_rules,
        trials=trials,
        depths=depths,
        schemas=schemas,
        lead=lead,
        words=words,
        reinject_every=reinject_every,
        delivery=delivery.lower(),
        scripted=scripted,
        threshold=threshold,
    )
    request = Request(**fields, **flags.options)
    report = print_result(run_and_keep("experiment", run, request, flags), as_json, show_experiment)
    write_html(html, "experiment", report)
    arms = {f"{arm}: {ARMS[arm]}": curves for arm, curves in report.arms.items()}
    write_plot(plot, arms, f"Compliance of {report.model} in {report.finished} trials")
    if report.errors and not report.finished:
        raise typer.Exit(2)
