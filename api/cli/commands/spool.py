from pathlib import Path
from typing import Annotated

import typer

from api.cli.options import Panel
from api.cli.output import JsonFlag, print_json, print_table, say, warn
from ledger.errors import BadInput

app = typer.Typer()


@app.command(rich_help_panel=Panel.RECORD)
def spool(
    send: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Deliver what waits for this URL, given as the recorder had it."),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--from", help="With --send: this spool, whichever login or ledger it is for."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the events that this user's recorders could not deliver yet, or deliver them now."""
    from ledger.delivery.leftovers import list_leftovers, list_refused
    from ledger.destination import spool_folder

    if send:
        raise typer.Exit(_send(send, folder, as_json))
    if folder:
        raise BadInput("--from needs --send URL")
    found, refused = list_leftovers(spool_folder()), list_refused(spool_folder())
    if as_json:
        files = [
            {"destination": each.destination, "events": each.events, "file": each.folder} for each in refused
        ]
        print_json({"items": [each._asdict() for each in found], "refused": files})
        return
    if found:
        print_table(["destination", "events", "bytes", "folder"], found)
    else:
        say("No events are waiting.")
    for each in refused:
        say(f"{each.destination} refused {each.events:,} event(s). Mend and import, or delete, {each.folder}")


def _send(url: str, folder: Path | None, as_json: bool) -> int:
    from ledger.delivery.leftovers import deliver_leftovers, measure, spools_to_send
    from ledger.delivery.spool import Spool
    from ledger.destination import Destination

    destination, sent, refused = Destination.of(url), 0, list[str]()
    for spool in spools_to_send(destination, folder):
        count, reasons = deliver_leftovers(destination, spool, force=folder is not None)
        sent, refused = sent + count, refused + reasons
    for reason in refused:
        warn(f"refused: {reason}")
    for spool in Spool.all_in(destination.spool):
        if spool.name == destination.name and (left := measure(spool, spool.files(), spool.folder).events):
            warn(
                f"{left:,} event(s) are for another login or ledger; to send them, add --from {spool.folder}"
            )
    print_json({"sent": sent, "refused": refused}) if as_json else say(f"Events sent: {sent:,}")
    return 1 if refused else 0
