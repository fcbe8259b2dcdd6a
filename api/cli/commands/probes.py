import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from api.cli.options import Panel, Sessions, completed, wire
from api.cli.output import JsonFlag, print_json
from ledger.errors import BadInput, bad_input

if TYPE_CHECKING:
    from probes.reconstruction import Probe

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Test what the model still knows after a compaction.")
app.add_typer(group, name="probes", rich_help_panel=Panel.JUDGE)


@group.command("list")
def list_(
    sessions: Sessions = None,
    review: Annotated[
        Literal["pending", "accepted", "rejected"] | None,
        typer.Option(help="Only those.", case_sensitive=False),
    ] = None,
    as_yaml: Annotated[bool, typer.Option("--yaml", help="Print a file to review and commit.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the stored probes."""
    from probes.reconstruction import list_probes
    from probes.reconstruction.probe import dump_probes

    found = list_probes(wire().store, sessions or (), review)
    if as_yaml and not as_json:
        sys.stdout.buffer.write(
            dump_probes(sorted(found, key=lambda each: (each.session, each.sources))).encode()
        )
    else:
        _show(found, as_json)


@group.command()
def review(
    ids: Annotated[list[str] | None, typer.Argument(help="Probe ids.", show_default=False)] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Count them in the gate.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Never ask them.")] = False,
    question: Annotated[str | None, typer.Option(help="Reword one probe's question.")] = None,
    answer: Annotated[str | None, typer.Option(help="Reword one probe's answer.")] = None,
    session: Annotated[
        str | None, typer.Option(help="Every pending probe of this session.", callback=completed)
    ] = None,
    file: Annotated[Path | None, typer.Option(help="Take probes and their reviews from this file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Accept, edit or reject probes. With nothing to do given, it asks about each pending one."""
    from api.cli.views.probes import ask_reviewer
    from probes.reconstruction import load_probes, stored
    from probes.reconstruction.probe import Edit

    store, decided = wire().store, accept or reject or question is not None or answer is not None
    if accept and reject:
        raise BadInput("give --accept or --reject, not both")
    if file:
        if ids or session or decided:
            raise BadInput("--file holds its own reviews, so give it alone")
        return _show(stored.put_probes(store, load_probes(file)), as_json)
    if decided and not (ids or session):
        raise BadInput("name the probes, or give --session")
    if (question or answer) and len(ids or ()) != 1:
        raise BadInput("--question and --answer reword one probe, so name exactly one")
    ids = ids or [each.id for each in stored.list_probes(store, [session] if session else [], "pending")]
    with bad_input():
        if decided:
            edit = Edit(review="rejected" if reject else "accepted", question=question, answer=answer)
            return _show(stored.edit_probes(store, ids, edit), as_json)
        if as_json or not sys.stdin.isatty():
            raise BadInput("give --accept, --reject, --question, --answer or --file; asking needs a terminal")
        for id in ids:
            if chosen := ask_reviewer(stored.find_probe(store, id), store):
                stored.edit_probes(store, [id], chosen)
    return _show([stored.find_probe(store, id) for id in ids], as_json)


def _show(found: "list[Probe]", as_json: bool) -> None:
    from api.cli.views.probes import show_probes
    from api.paging import Page

    print_json(Page(items=found)) if as_json else show_probes(found)
