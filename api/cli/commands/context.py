from enum import StrEnum
from typing import Annotated

import typer

from api.cli.options import Panel, Session, Whole, wire
from api.cli.output import JsonFlag, print_json

app = typer.Typer()


class HistoryName(StrEnum):
    COMPACTED = "compacted"
    BEFORE = "before"
    FULL = "full"


@app.command(rich_help_panel=Panel.READ)
def context(
    session: Session,
    at: Annotated[int | None, typer.Option(help="The moment after this event. By default, the end.")] = None,
    history: Annotated[
        HistoryName,
        typer.Option(case_sensitive=False, help="As it was, without the latest compaction, or without any."),
    ] = HistoryName.COMPACTED,
    whole: Whole = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what the model saw at a branch point."""
    from api.cli.views.sessions import show_context

    document = wire().store.context(session, at, history.value)
    print_json(document) if as_json else show_context(document, whole=whole)
