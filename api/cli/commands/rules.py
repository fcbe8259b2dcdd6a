from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import BaseModel

from api.cli.compare_options import RulesFile, given
from api.cli.html_option import HtmlFile, write_html
from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import AllFlag, Panel, Sessions, wire
from api.cli.output import JsonFlag, print_json, warn
from ledger.errors import BadInput

if TYPE_CHECKING:
    from ledger.rules import Rule
    from probes.decay import DecayReport

app = typer.Typer()

Presets = Annotated[
    list[str] | None, typer.Option("--preset", help="Shipped rules: paper or security.", show_default=False)
]
Threshold = Annotated[
    float, typer.Option(help="The level of compliance that ends the safe depth, from 0 to 1.")
]
PlotFile = Annotated[
    Path | None, typer.Option("--plot", help="Also draw the curves in this .png or .svg file.")
]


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
    from api.cli.views.check import show_check

    report = _run("check", flags, sessions=sessions, all=every, rules=_rules(rules, presets))
    if not _print(report, as_json, lambda: show_check(report, limit)):
        return
    if report.violated:
        raise typer.Exit(1)
    if report.model and any(rule.undecided for rule in report.rules):
        raise typer.Exit(2)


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

    _check_plot(plot)
    options = {
        "threshold": threshold,
        "unit": unit.lower().removesuffix("s"),
        "rules": _rules(rules, presets),
    }
    report = _run("decay", flags, sessions=sessions, all=every, **options)
    if not _print(report, as_json, lambda: show_decay(report)):
        return
    write_html(html, "decay", report)
    if plot:
        _save_plot(plot, {"": report})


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
    from probes.experiment import load_scenario
    from probes.experiment.design import ARMS

    _check_plot(plot)
    own_rules = _rules(rules, presets)
    report = _run(
        "experiment",
        flags,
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
    if not _print(report, as_json, lambda: show_experiment(report)):
        return
    write_html(html, "experiment", report)
    if plot:
        arms = {f"{arm}: {ARMS[arm]}": curves for arm, curves in report.arms.items()}
        _save_plot(plot, arms, f"Compliance of {report.model} in {report.finished} trials")
    if report.errors and not report.finished:
        raise typer.Exit(2)


def _rules(file: Path | None, presets: list[str] | None) -> "list[Rule]":
    from ledger.rules import load_rules, with_presets

    names = [name.strip() for listed in presets or () for name in listed.split(",")]
    return with_presets(load_rules(file) if file else (), names)


def _run(kind: str, flags: ModelFlags, **fields: Any) -> Any:
    """Run a kind of job here and now. Curves, and results that took a model, are kept for the web app."""
    from api import jobs
    from api.jobs.queue import kind_named

    module, wiring = kind_named(kind), wire()
    request = module.Request(**given(**fields), **flags.options)
    with flags.work(wiring) as work:
        result = module.run(request, work)
    if result.model or kind == "decay":
        jobs.keep(wiring, kind, request, result)
    return result


def _print(result: BaseModel, as_json: bool, show: Callable[[], None]) -> bool:
    """Returns whether it is a report, and not the estimate of a dry run."""
    from api.cli.views.usage import show_estimate
    from replayer.estimate import Estimate

    if as_json:
        print_json(result)
    elif isinstance(result, Estimate):
        show_estimate(result)
    else:
        show()
    return not isinstance(result, Estimate)


def _check_plot(file: Path | None) -> None:
    """Before the run, which may take hours."""
    if file and file.suffix.lower() not in (".png", ".svg"):
        raise BadInput(f"--plot {file}: the name must end in .png or .svg")
    if file and not file.parent.is_dir():
        raise BadInput(f"--plot {file}: the folder {file.parent} does not exist")


def _save_plot(file: Path, reports: Mapping[str, "DecayReport"], title: str = "") -> None:
    from probes.decay.plot import plot

    file.write_bytes(plot(reports, file.suffix[1:].lower(), title))
    warn(f"Wrote {file}.")
