from contextlib import suppress
from itertools import accumulate
from typing import Annotated

import typer

from api.cli.options import Panel, Types, completed, wire
from api.cli.output import JsonFlag, print_json, showing_progress
from api.paging import page_of
from ledger.errors import Unavailable

app = typer.Typer()

SHOWN_HITS = 50


@app.command(rich_help_panel=Panel.READ)
def search(
    words: Annotated[list[str], typer.Argument(help="Words that must all occur, or a '\"quoted phrase\"'.")],
    session: Annotated[str | None, typer.Option(help="Only this session.", callback=completed)] = None,
    project: Annotated[
        str | None, typer.Option(help="Only this project: its folder's name or path, or `.`.")
    ] = None,
    typed: Annotated[bool, typer.Option("--typed", help="Only what the person typed.")] = False,
    types: Types = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=2**62, help="At most this many hits. By default 50; all with --json."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find events by their text, in any language and letter case."""
    from api.cli.views.sessions import show_hits
    from ledger import search as fulltext

    store = wire().store
    # A database that cannot be written is searched without the index's latest part.
    with showing_progress() as progress, suppress(Unavailable):
        for done in accumulate(fulltext.index_steps(store)):
            progress("Indexing events", done, None)
    hits = fulltext.search(
        store,
        " ".join(words),
        "",
        session,
        [type.value for type in types or ()],
        project=project,
        typed=typed,
    )
    page = page_of(hits, limit or (None if as_json else SHOWN_HITS), lambda hit: hit.cursor)
    print_json(page) if as_json else show_hits(page, store)
