from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, plain, print_json, print_table, say, showing_progress

app = typer.Typer()

STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}


@app.command(rich_help_panel=Panel.OPERATE)
@calls_model
def doctor(flags: ModelFlags, as_json: JsonFlag = False) -> None:
    """Check the database, NATS and the model, which gets one short request. Exits 1 if one fails."""
    from api.doctor import diagnose

    with replace(flags, fresh=True).work(wire()) as work:
        diagnosis = diagnose(work)
    if as_json:
        print_json(diagnosis)
    else:
        rows = ((one.part, plain(one.state, STYLES[one.state]), one.detail) for one in diagnosis.findings)
        print_table(["Part", "State", "Detail"], rows)
    raise typer.Exit(0 if diagnosis.ok else 1)


@app.command(rich_help_panel=Panel.OPERATE)
def backup(
    file: Annotated[Path, typer.Argument(help="A new file: a SQLite database, or a pg_dump archive.")],
    as_json: JsonFlag = False,
) -> None:
    """Copy the whole database as it stands at one moment, while the server keeps running."""
    from ledger.store.backup import back_up

    with showing_progress() as progress:
        back_up(wire().store.database, file, progress)
    size = file.stat().st_size
    if as_json:
        print_json({"file": str(file), "bytes": size})
    else:
        say(f"Wrote {file} ({size / 10**6:,.1f} MB).")
