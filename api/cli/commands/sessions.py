import sys
import time
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Annotated

import orjson
import typer

from api.cli.options import Panel, Session, wire
from api.cli.output import JsonFlag, print_json, print_table, say, showing_progress
from api.paging import page_of
from ledger.events import EVENT_TYPES

if TYPE_CHECKING:
    from ledger.store import Store
    from ledger.store.rows import StoredRow

app = typer.Typer()

FOLLOW_SECONDS = 0.25
SHOWN_HITS = 50

Type = StrEnum("Type", EVENT_TYPES)  # type: ignore[misc]
Types = Annotated[
    list[Type] | None, typer.Option("--type", case_sensitive=False, help="Only this type. Repeatable.")
]
Whole = Annotated[bool, typer.Option("--whole", help="Print long text in full.")]


class HistoryName(StrEnum):
    COMPACTED = "compacted"
    BEFORE = "before"
    FULL = "full"


@app.command(rich_help_panel=Panel.READ)
def sessions(as_json: JsonFlag = False) -> None:
    """List the sessions."""
    from api.cli.views.sessions import show_sessions
    from api.reading import session_page

    page = session_page(wire().store)
    print_json(page) if as_json else show_sessions(page.items)


@app.command(rich_help_panel=Panel.READ)
def timeline(
    session: Session,
    after: Annotated[int, typer.Option(min=0, max=2**62, help="Start after this seq.")] = 0,
    limit: Annotated[int | None, typer.Option(min=1, max=2**62, help="At most this many events.")] = None,
    types: Types = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Wait for new events. With --json, print an event a line.")
    ] = False,
    whole: Whole = False,
    as_json: JsonFlag = False,
) -> None:
    """Show a session's events in order."""
    from api.cli.views.sessions import show_timeline
    from ledger.store.log import to_event

    store, wanted = wire().store, [type.value for type in types or ()]
    store.session(session)
    rows = _follow(store, session, after, wanted) if follow else store.rows(session, after, types=wanted)
    if not as_json:
        events = (to_event(*row[:4], row.data, row.time, row.received) for row in islice(rows, limit))
        show_timeline(events, whole=whole)
    elif follow:
        for row in islice(rows, limit):
            print_json(row.document())
    else:
        _print_page(rows, limit)


@app.command(rich_help_panel=Panel.READ)
def snapshots(session: Session, as_json: JsonFlag = False) -> None:
    """List a session's compactions, with the context's size before and after each."""
    from api.reading import snapshot_page

    page = snapshot_page(wire().store, session)
    if as_json:
        print_json(page)
    elif page.items:
        rows = ((item.seq, f"{item.tokens_before:,}", f"{item.tokens_after:,}") for item in page.items)
        print_table(["Event", "Tokens before", "Tokens after"], rows)
    else:
        say("This session was never compacted.")


@app.command(rich_help_panel=Panel.READ)
def points(session: Session, as_json: JsonFlag = False) -> None:
    """List the branch points: the moment before each of the model's responses."""
    from api.reading import point_page

    page = point_page(wire().store, session)
    if as_json:
        print_json(page)
    elif page.items:
        rows = ((p.at, p.compactions, ", ".join(p.calls) or "(text)", p.response_id) for p in page.items)
        print_table(["At", "Compactions", "Then", "Response"], rows)
    else:
        say("This session has no response of a model.")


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


@app.command(rich_help_panel=Panel.READ)
def search(
    words: Annotated[list[str], typer.Argument(help="Words that must all occur, or a '\"quoted phrase\"'.")],
    session: Annotated[str | None, typer.Option(help="Only this session.")] = None,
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
    with showing_progress() as progress:
        for done in accumulate(fulltext.index_steps(store)):
            progress("Indexing events", done, None)
    hits = fulltext.search(store, " ".join(words), "", session, [type.value for type in types or ()])
    page = page_of(hits, limit or (None if as_json else SHOWN_HITS), lambda hit: hit.cursor)
    print_json(page) if as_json else show_hits(page)


def _follow(store: "Store", session: str, after: int, types: Collection[str]) -> Iterator["StoredRow"]:
    while True:
        for row in store.rows(session, after):
            after = row.seq
            if not types or row.type in types:
                yield row
        time.sleep(FOLLOW_SECONDS)


def _print_page(rows: Iterable["StoredRow"], limit: int | None) -> None:
    """The route's document, written as it is read, since a session may not fit in memory."""
    out, rest, last = sys.stdout.buffer, iter(rows), None
    out.write(b'{"items":[')
    for row in islice(rest, limit):
        out.write((b"," if last else b"") + orjson.dumps(row.document()))
        last = row.seq
    out.write(b'],"next":%b}\n' % orjson.dumps(last if next(rest, None) else None))
    out.flush()
