import sys
from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, plain, print_json, print_table, say
from ledger.errors import BadInput

app = typer.Typer()


@app.command(rich_help_panel=Panel.RECORD)
def rejects(
    id: Annotated[int | None, typer.Argument(min=1, max=2**63 - 1, help="Print all of this one.")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete them all.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the events that were set aside, with the reason for each."""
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
