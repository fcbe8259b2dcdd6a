from pathlib import Path
from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, say, showing_progress

app = typer.Typer()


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
