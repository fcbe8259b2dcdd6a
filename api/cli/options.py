"""Arguments and options that several commands share."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger.errors import BadInput
from ledger.events import EVENT_TYPES

if TYPE_CHECKING:
    from ledger.wiring import Wiring


class Panel(StrEnum):
    """The groups of `turnledger --help`."""

    RECORD = "Record"
    READ = "Read"
    JUDGE = "Judge"
    REPAIR = "Repair"
    OPERATE = "Operate"


def completed(given: Any) -> Any:
    """The start of a session's id will do."""
    if not given:
        return given
    with wire().store as store:
        return store.resolve(given) if isinstance(given, str) else list(map(store.resolve, given))


Session = Annotated[str, typer.Argument(help="The session's id, or its start.", callback=completed)]
Sessions = Annotated[
    list[str] | None,
    typer.Argument(help="Session ids, or their starts.", show_default=False, callback=completed),
]
AllFlag = Annotated[bool, typer.Option("--all", help="Every session in the ledger.")]
Type = StrEnum("Type", EVENT_TYPES)  # type: ignore[misc]
Types = Annotated[
    list[Type] | None, typer.Option("--type", case_sensitive=False, help="Only this type. Repeatable.")
]
Whole = Annotated[bool, typer.Option("--whole", help="Print long text in full.")]


def wire() -> "Wiring":
    from ledger.wiring import Wiring

    return Wiring()


def chosen_sessions(wiring: "Wiring", sessions: list[str] | None, every: bool) -> list[str]:
    if every == bool(sessions):
        raise BadInput("name one or more sessions, or give --all")
    return list(dict.fromkeys(sessions)) if sessions else wiring.store.session_ids()
