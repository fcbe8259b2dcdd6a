from pathlib import Path
from typing import Annotated

import typer

from api.cli.options import AllFlag, Panel, Sessions, chosen_sessions, wire
from api.cli.output import JsonFlag, print_json, print_table, say, showing_progress

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def verify(
    sessions: Sessions = None,
    every: AllFlag = False,
    checkpoint: Annotated[
        Path | None, typer.Option(help="A saved `turnledger checkpoint`, to find a cut or rewritten chain.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check that no event was changed, removed or reordered. Exits 1 if one was."""
    from ledger.store import verify as chains
    from ledger.store.verify import read_checkpoint

    wiring = wire()
    kept = read_checkpoint(checkpoint) if checkpoint else None
    names = chosen_sessions(wiring, sessions, every)
    with showing_progress() as progress:
        result = chains.verify(wiring.store, None if every else names, kept, progress)
    if as_json:
        print_json(result)
    elif result.ok:
        say(f"Intact: {result.events:,} event(s) in {result.sessions:,} session(s).", "green")
    else:
        rows = ((broken.session, broken.seq, broken.reason) for broken in result.broken)
        print_table(["Session", "Event", "What is wrong"], rows)
        say(f"Broken: {len(result.broken):,} of {result.sessions:,} session(s).", "bold red")
    raise typer.Exit(0 if result.ok else 1)
