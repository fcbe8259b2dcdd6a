from pathlib import Path
from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, say, showing_progress
from ledger.errors import BadInput

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def adopt(
    folder: Annotated[
        Path | None, typer.Argument(help="A local broker's folder. Default: the stream at TURNLEDGER_NATS.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Give this ledger the NATS messages that wait for another, which is gone for good."""
    from api.broker import broker_destination
    from api.waiting import adopt_folder
    from ledger.stream.owner import claim_stream

    wiring = wire()
    if folder:
        with showing_progress() as progress:
            stored = adopt_folder(wiring, folder.absolute(), progress)
        print_json({"stored": stored}) if as_json else say(f"Events stored: {stored:,}")
    elif wiring.settings.nats and (nats := broker_destination(wiring)):
        claim_stream(wiring.store, nats, force=True)
        done = f"The stream at {nats.name} is this ledger's now. Start `turnledger serve` again."
        print_json({"stream": nats.name}) if as_json else say(done)
    else:
        raise BadInput("name a folder, or set TURNLEDGER_NATS")
