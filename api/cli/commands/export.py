import sys

import typer

from api.cli.options import AllFlag, Panel, Sessions, chosen_sessions, wire
from api.cli.output import JsonFlag, showing_progress

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def export(sessions: Sessions = None, every: AllFlag = False, _: JsonFlag = True) -> None:
    """Print events as JSON Lines, which `import` reads back with the same hashes."""
    from api.services import reading

    wiring = wire()
    names = chosen_sessions(wiring, sessions, every)
    total = sum(wiring.store.session(name).events for name in names)
    with showing_progress() as progress:
        done = 0
        for chunk in reading.export(wiring.store, names):
            sys.stdout.buffer.write(chunk)
            done += chunk.count(b"\n")
            if not sys.stdout.isatty():
                progress("Exporting events", done, total)
    sys.stdout.buffer.flush()
