from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, say
from ledger.errors import BadInput

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def jobs(
    job: Annotated[str | None, typer.Argument(help="One job's id.", show_default=False)] = None,
    cancel: Annotated[bool, typer.Option("--cancel", help="Stop that job.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the runs that called a model, or show or cancel one."""
    from api.paging import Page
    from probes import jobs as queue

    if cancel and not job:
        raise BadInput("name the job to cancel")
    wiring = wire()
    found = [(queue.cancel if cancel else queue.find)(wiring, job)] if job else queue.listed(wiring)
    if as_json:
        print_json(found[0] if job else Page(items=found))
    elif found:
        for each in found:  # Not a table, which would fold the ids that people copy.
            when = each.created[:16].replace("T", " ")
            say(f"{each.id}  {when}  {each.state:<9}  {each.kind:<15}  {each.session or ''}".rstrip())
            if each.error:
                say(f"  {each.error}", "red")
        if job and found[0].result is not None:
            say(f"Its result is in --json, and on the server's page /jobs/{job}.")
    else:
        say("No jobs yet.")
