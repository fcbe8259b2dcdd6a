from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, print_table, say
from ledger.errors import BadInput

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def jobs(
    job: Annotated[str | None, typer.Argument(help="One job's id.", show_default=False)] = None,
    cancel: Annotated[bool, typer.Option("--cancel", help="Stop that job.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the runs that called a model, or show or cancel one."""
    from api import jobs as queue
    from api.paging import Page

    if cancel and not job:
        raise BadInput("name the job to cancel")
    wiring = wire()
    found = [(queue.cancel if cancel else queue.find)(wiring, job)] if job else queue.listed(wiring)
    if as_json:
        print_json(found[0] if job else Page(items=found))
    elif found:
        rows = (
            (each.id, each.kind, each.session, each.state, each.created[:19], each.error) for each in found
        )
        print_table(["job", "kind", "session", "state", "created", "error"], rows)
    else:
        say("No jobs yet.")
