from functools import partial
from itertools import chain

import typer

from api.cli.options import Panel, Session, wire
from api.cli.output import JsonFlag, print_json, print_lines, printable, say

app = typer.Typer()

ROW = "{:>6}  {:>11}  {:<24}  {}"


@app.command(rich_help_panel=Panel.READ)
def points(session: Session, as_json: JsonFlag = False) -> None:
    """List the branch points: the moment before each of the model's responses."""
    from api.services.reading import point_page
    from ledger.responses import stream_points

    store = wire().store
    if as_json:
        print_json(point_page(store, session))
        return
    found = stream_points(partial(store.events, session, limit=store.session(session).events))
    if (first := next(found, None)) is None:
        say("This session has no response of a model.")
        return
    say(ROW.format("At", "Compactions", "Then", "Response"), "bold")
    rows = (
        (p.at, p.compactions, ", ".join(p.calls) or "(text)", p.response_id or "")
        for p in chain([first], found)
    )
    print_lines(printable(ROW.format(*row).rstrip().replace("\n", " ")) for row in rows)
