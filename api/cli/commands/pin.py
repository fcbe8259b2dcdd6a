"""`turnledger pin`."""

from pathlib import Path
from typing import Annotated

import typer

from api.cli.options import Panel
from api.cli.output import JsonFlag, print_json, print_table, say
from api.paging import Page
from ledger.errors import BadInput

app = typer.Typer()


@app.command(rich_help_panel=Panel.REPAIR)
def pin(
    text: Annotated[str | None, typer.Argument(help="The rule, in quotes.", show_default=False)] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the pins that hold here (default).")] = False,
    every: Annotated[bool, typer.Option("--all", help="List the pins of every project.")] = False,
    remove: Annotated[str | None, typer.Option(metavar="ID", help="Remove a pin, by id or by text.")] = None,
    project: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Default: this repository, or else this folder."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Keep a rule for a project. The hook restates it after every compaction."""
    from api.hook.pins import Pins, project_of

    if (text is not None) + (listing or every) + (remove is not None) > 1:
        raise BadInput("give only one of a rule, --list and --remove")
    if text in ("list", "ls", "remove", "rm"):
        raise BadInput(f"that would pin the word {text!r}; use `pin --list` or `pin --remove ID`")
    pins, here = Pins(), project or Path.cwd()
    if text is not None:
        added = pins.add(project or project_of(here), text)
        print_json(added) if as_json else say(f"Pin {added.id} holds in {added.project}: {added.text}")
    elif remove is not None:
        removed = pins.remove(here, remove)
        print_json(removed) if as_json else say(f"Removed pin {removed.id}: {removed.text}")
    else:
        found = pins.all() if every else pins.holding_in(here)
        if as_json:
            print_json(Page(items=found))
        elif found:
            print_table(["Id", "Pin", "Project"], ((each.id, each.text, each.project) for each in found))
        else:
            say('No pins. Add one with: turnledger pin "Never touch migrations/"')
