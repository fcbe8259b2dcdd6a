from pathlib import Path
from typing import Annotated

import typer

from api.cli import compare_options as shared
from api.cli.html_option import HtmlFile, write_html
from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import AllFlag, Panel, Sessions, given, wire
from api.cli.output import JsonFlag
from api.cli.results import print_result
from api.cli.rule_options import RulesFile
from ledger.errors import BadInput

app = typer.Typer()

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


@app.command(rich_help_panel=Panel.JUDGE)
@calls_model
def gate(
    flags: ModelFlags,
    sessions: Sessions = None,
    every: AllFlag = False,
    suite: Annotated[Path | None, typer.Option(help="A suite file. Options override its fields.")] = None,
    compactors: Annotated[
        list[str] | None,
        typer.Option(
            "--compactor",
            help="Compact again with keep-last:N, mask-results:N, a prompt file, a .yaml recipe or "
            "FILE.py:function. `recorded` is what happened. Repeat it to compare.",
        ),
    ] = None,
    threshold: Annotated[
        int | None,
        typer.Option(help="Tokens between cuts in a session with no compaction. Default: halfway."),
    ] = None,
    ask: Annotated[
        list[str] | None, typer.Option(help="Add a challenge question as a point. Repeatable.")
    ] = None,
    rules: RulesFile = None,
    probes: Annotated[
        Path | None, typer.Option(help="A file of reviewed probes, besides the ledger's.")
    ] = None,
    judge: shared.JudgeFlag = False,
    key_arguments: shared.KeyArgumentsOption = None,
    tools: shared.ToolsFile = None,
    system: shared.SystemFile = None,
    per_compaction: Annotated[
        int | None, typer.Option(help="Points after each compaction. Default: 3.")
    ] = None,
    max_points: Annotated[int | None, typer.Option(help="Test at most this many points.")] = None,
    samples: shared.Samples = None,
    budget: shared.SampleBudget = None,
    alpha: shared.Alpha = None,
    margin: shared.Margin = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML to this file.")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Write a Markdown report to this file.")] = None,
    html: HtmlFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Test whether compaction changes decisions. Exits 0 on pass, 1 on fail and 3 if inconclusive."""
    from api import jobs
    from api.cli.suite import load_suite
    from api.cli.views.gate import show_gate, write_reports
    from api.jobs.kinds.gate import Request, run
    from probes.reconstruction import load_probes
    from replayer.compactors import Recipe, load_compactor

    if (every and sessions) or not (every or sessions or suite):
        raise BadInput("name one or more sessions, or give --all or --suite")
    loaded = [load_compactor(each) for each in compactors or ()]
    functions = [each for each in loaded if each and not isinstance(each, Recipe)]
    wiring = wire()
    with flags.work(wiring) as work:
        fields = load_suite(suite, wiring.store, work.progress) if suite else {}
        fields |= shared.point_options(rules, tools, system, key_arguments) | given(
            sessions=sessions or None,
            all=every,
            compactors=[each for each in loaded if each not in functions] if loaded else None,
            threshold=threshold,
            ask=ask or None,
            probes=load_probes(probes) if probes else None,
            judge=judge,
            per_compaction=per_compaction,
            max_points=max_points,
            samples=samples,
            budget=budget,
            alpha=alpha,
            margin=margin,
        )
        request = Request(**fields, **flags.options)
        result = run(request, work, functions)
    jobs.keep(wiring, "gate", request, result)
    report = print_result(result, as_json, show_gate)
    write_reports(report, junit, markdown)
    write_html(html, "gate", report)
    raise typer.Exit(EXIT_CODES[report.verdict])
