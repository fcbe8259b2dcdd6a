"""The command of each analysis. It prints the result with `show` of the view that is named for it."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from api.cli.flags import parameters_of, with_parameters
from api.cli.options import Panel
from api.cli.output import JsonFlag, print_json, showing_progress, warn
from api.cli.views.usage import show_estimate
from api.cli.views.verdict import show_verdict
from ledger.errors import BadInput
from ledger.wiring import Wiring
from probes.analysis import load_analysis
from probes.work import Work
from replayer.estimate import Estimate

Strict = Annotated[bool, typer.Option("--strict", help="Exit 3 if the verdict is inconclusive.")]
HtmlFile = Annotated[
    Path | None, typer.Option("--html", help="Also write a self-contained report.", dir_okay=False)
]


def add_analysis(app: typer.Typer, name: str) -> None:
    analysis = load_analysis(name)
    show = import_module(f"api.cli.views.{analysis.name}").show
    _, *viewed = inspect.signature(show).parameters.values()
    view_flags = [each for each in viewed if each.name not in analysis.options.model_fields]

    def command(
        strict: Strict = False, html: HtmlFile = None, as_json: JsonFlag = False, **given: Any
    ) -> None:
        if html and not html.parent.is_dir():
            raise BadInput(f"--html {html}: the folder {html.parent} does not exist")
        wiring, shown = Wiring(), {each.name: given[each.name] for each in viewed}
        given = {
            name: value
            for name, value in given.items()
            if name in analysis.options.model_fields or name not in shown
        }
        with showing_progress() as progress:
            options = analysis.options.from_caller(given, wiring, progress)
            result = analysis.perform_and_keep(options, Work(wiring, options, progress))
        if isinstance(result, Estimate):
            return print_json(result) if as_json else show_estimate(result)
        if as_json:
            print_json(result)
        else:
            show(result, **shown)
            show_verdict(result)
        written = options.write_reports(result)
        if html:
            from api.web.report import html_report

            html.write_text(html_report(analysis.name, result), encoding="utf-8")
        for file in filter(None, [*written, html]):
            warn(f"Wrote {file}.")
        raise typer.Exit(3 if strict and result.verdict == "inconclusive" else result.exit_code)

    *output_flags, _ = inspect.signature(command).parameters.values()
    with_parameters(command, [*parameters_of(analysis.options), *view_flags, *output_flags])
    app.command(name.split()[-1], help=analysis.summary, rich_help_panel=Panel(analysis.panel))(command)
