import sys
import time
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import orjson
import typer

from api.cli.options import Panel, Session, Types, Whole, wire
from api.cli.output import JsonFlag, print_json

if TYPE_CHECKING:
    from ledger.store import Store, StoredRow

app = typer.Typer()

FOLLOW_SECONDS = 0.25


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
        show_timeline(events, whole=whole, live=follow)
    elif follow:
        for row in islice(rows, limit):
            print_json(row.document())
    else:
        _print_page(rows, limit)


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
