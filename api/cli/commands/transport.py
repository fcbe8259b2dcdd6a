import sys
from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, plain, print_json, print_table, say, warn
from ledger.errors import BadInput

app = typer.Typer()


@app.command(rich_help_panel=Panel.RECORD)
def rejects(
    id: Annotated[int | None, typer.Argument(min=1, max=2**63 - 1, help="Print all of this one.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete them all.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the messages from NATS that were not valid events, with the reason for each."""
    from api.paging import Page
    from ledger.store.rejects import clear_rejects, list_rejects, reject_body

    if clear and id:
        raise BadInput("--clear deletes every reject; leave out the id")
    database = wire().store.database
    if clear:
        deleted = clear_rejects(database)
        print_json({"deleted": deleted}) if as_json else say(f"Deleted {deleted:,}.")
    elif id and sys.stdout.isatty():
        say(reject_body(database, id).decode(errors="backslashreplace"))
    elif id:
        sys.stdout.buffer.write(reject_body(database, id))
        sys.stdout.buffer.flush()
    elif as_json:
        print_json(Page(items=list_rejects(database)))
    elif found := list_rejects(database):
        rows = (
            (each.id, each.received[:19], each.session, each.reason, plain(each.body, "dim", 60))
            for each in found
        )
        print_table(["id", "received", "session", "reason", "body"], rows)
    else:
        say("Nothing was refused.")


@app.command(rich_help_panel=Panel.RECORD)
def spool(
    send: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Deliver what waits for this URL, given as the recorder had it."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the events that this user's recorders could not deliver yet, or deliver them now."""
    from ledger.delivery.destination import Destination, spool_folder
    from ledger.delivery.leftovers import deliver_leftovers, list_leftovers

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


@app.command(rich_help_panel=Panel.RECORD)
def schema(as_json: JsonFlag = False) -> None:
    """Print the JSON Schema of an event."""
    import json

    from ledger.json_schema import event_json_schema

    print(json.dumps(event_json_schema(), indent=None if as_json else 2))
