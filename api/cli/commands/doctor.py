from dataclasses import replace

import typer

from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, plain, print_json, print_table

app = typer.Typer()

STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}


@app.command(rich_help_panel=Panel.OPERATE)
@calls_model
def doctor(flags: ModelFlags, as_json: JsonFlag = False) -> None:
    """Check the database, NATS and the model, which gets one short request. Exits 1 if one fails."""
    from api.services.doctor import diagnose

    with replace(flags, fresh=True).work(wire()) as work:
        diagnosis = diagnose(work)
    if as_json:
        print_json(diagnosis)
    else:
        rows = ((one.part, plain(one.state, STYLES[one.state]), one.detail) for one in diagnosis.findings)
        print_table(["Part", "State", "Detail"], rows)
    raise typer.Exit(0 if diagnosis.ok else 1)
