"""`turnledger erase`."""

import re
import shlex
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, say, showing_progress
from ledger.errors import BadInput

if TYPE_CHECKING:
    from api.erasure.erasing import Erasure

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def erase(
    session: Annotated[str, typer.Argument(help="The session's id, or 8 or more characters of a UUID.")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    seqs: Annotated[
        list[str] | None,
        typer.Option("--seq", metavar="N...", help="Only these events, such as: --seq 4 7 10-12."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Confirm. An erasure cannot be undone.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Erase the content of a session, or of some of its events, for good. The chain still verifies."""
    from api.erasure import erasing

    if more and not seqs:
        raise BadInput("name one session; the numbers of single events go after --seq")
    ranges = [_range(part) for given in [*seqs, *(more or ())] for part in _parts(given)] if seqs else None
    wiring = wire()
    session = wiring.store.resolve(session, cautious=True)
    if not yes:
        events = wiring.store.session(session).events
        which = "the chosen" if ranges else f"all {events:,}"
        raise BadInput(
            f"this would erase {which} events of {session!r} for good, "
            "with the session's samples, probes, jobs and alerts; add --yes to do it"
        )
    with showing_progress() as progress:
        erasure = erasing.erase(wiring, session, ranges, progress)
    (print_json if as_json else _print)(erasure)


def _parts(given: str) -> list[str]:
    return re.split(r"[,\s]+", given.strip(", "))


def _range(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", text)):
        raise BadInput(f"--seq: {text[:40]!r} is no event number or range; write it like --seq 4 7 10-12")
    return int(found[1]), int(found[2] or found[1])


def _print(erasure: "Erasure") -> None:
    from ledger.store.erase import ranges_of

    if erasure.erased:
        say(f"Erased {erasure.erased:,} event(s) of {erasure.session}.", "green")
    else:
        say(f"Nothing was left to erase there in {erasure.session}.")
    if erasure.removed:
        counts = (f"{name.replace('_', ' ')} ({count:,})" for name, count in erasure.removed.items())
        say(f"Removed with them: {', '.join(counts)}.")
    if erasure.quoted_by:
        say(f"{len(erasure.quoted_by):,} other event(s) still quote the text. To erase them too:", "yellow")
    for session, quotes in groupby(erasure.quoted_by, lambda quote: quote.session):
        runs = ranges_of([quote.seq for quote in quotes])
        numbers = " ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
        say(f"  turnledger erase {shlex.quote(session)} --seq {numbers} --yes")
    for remark in erasure.remains:
        say(remark, "yellow")
