"""Arguments and options that several commands share."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ledger.errors import BadInput

if TYPE_CHECKING:
    from api.wiring import Wiring


class Panel(StrEnum):
    """The groups of `turnledger --help`."""

    RECORD = "Record"
    READ = "Read"
    JUDGE = "Judge"
    REPAIR = "Repair"
    OPERATE = "Operate"


Session = Annotated[str, typer.Argument(help="The session's id.")]
Sessions = Annotated[list[str] | None, typer.Argument(help="Session ids.", show_default=False)]
AllFlag = Annotated[bool, typer.Option("--all", help="Every session in the ledger.")]


def wire() -> "Wiring":
    from api.wiring import Wiring

    return Wiring()


def chosen_sessions(wiring: "Wiring", sessions: list[str] | None, every: bool) -> list[str]:
    if every == bool(sessions):
        raise BadInput("name one or more sessions, or give --all")
    return list(dict.fromkeys(sessions)) if sessions else wiring.store.session_ids()
