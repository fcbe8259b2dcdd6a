from typing import Annotated

import typer

from api.cli.options import Panel
from api.cli.output import JsonFlag, print_json, print_table, say, warn

app = typer.Typer()


@app.command(rich_help_panel=Panel.RECORD)
def spool(
    send: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Deliver what waits for this URL, given as the recorder had it."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the events that this user's recorders could not deliver yet, or deliver them now."""
    from ledger.delivery.leftovers import deliver_leftovers, list_leftovers
    from ledger.destination import Destination, spool_folder

    if send:
        sent, refused = deliver_leftovers(Destination.of(send))
        for reason in refused:
            warn(f"refused: {reason}")
        print_json({"sent": sent, "refused": refused}) if as_json else say(f"Events sent: {sent:,}")
        raise typer.Exit(1 if refused else 0)
    found = list_leftovers(spool_folder())
    if as_json:
        print_json({"items": [each._asdict() for each in found]})
    elif found:
        print_table(["destination", "events", "bytes", "folder"], found)
    else:
        say("No events are waiting.")
