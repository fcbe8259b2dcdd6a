from pathlib import Path
from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, showing_progress
from ledger.errors import BadInput, bad_input

app = typer.Typer()


@app.command(rich_help_panel=Panel.REPAIR)
def advise(
    sessions: Annotated[
        list[str] | None, typer.Argument(help="Sessions to learn from. Default: all.", show_default=False)
    ] = None,
    every: Annotated[bool, typer.Option("--all", hidden=True)] = False,
    compactor: Annotated[
        str | None,
        typer.Option(
            help="The one to improve: a prompt file, a .yaml recipe, keep-last:N or mask-results:N. "
            "Default: a plain summary."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Write the new compactor to this .yaml file.")
    ] = None,
    hold_out: Annotated[
        float | None,
        typer.Option(
            help="The share of the failing sessions to keep for testing. "
            "Default: a third, or none of those that you name."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Group failed probes, audits and replays, and propose a better compactor. It calls no model."""
    from api.cli.views.advice import show_advice, write_compactor
    from probes.advice import run as service
    from probes.advice.proposal import PLAIN
    from replayer.compactors import load_compactor

    if every and sessions:
        raise BadInput("name sessions or give --all, but not both")
    if out and out.suffix.lower() not in (".yaml", ".yml"):
        raise BadInput(f"--out {out}: end the name in .yaml, or the gate would read the file as a prompt")
    if compactor and ".py" in Path(compactor.partition(":")[0]).suffixes:
        raise BadInput("advice cannot change Python code; give the prompt file that it uses")
    base = load_compactor(compactor, code=False) if compactor else PLAIN
    with bad_input():
        request = service.AdviceRequest(sessions=sessions or [], compactor=base, hold_out=hold_out)
    with showing_progress() as progress:
        advice = service.advise(wire(), request, progress)
    if out:
        write_compactor(advice, out)
    print_json(advice) if as_json else show_advice(advice, out)
