from typing import Annotated, get_args

import typer

from api.cli.options import Panel, completed, wire
from api.cli.output import JsonFlag, print_json, printable, say
from ledger.errors import BadInput

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def alerts(
    session: Annotated[
        str | None, typer.Argument(help="Only this session's.", callback=completed, show_default=False)
    ] = None,
    kinds: Annotated[
        list[str] | None, typer.Option("--kind", help="Only this kind, such as violation. Repeatable.")
    ] = None,
    after: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Only those after this id.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """List what the server's monitor found: violations, sessions past a limit, and compaction losses."""
    from api.monitor.alerts import Kind, list_alerts
    from api.paging import Page

    wanted = [kind.strip().lower() for kind in kinds or ()]
    if unknown := [kind for kind in wanted if kind not in get_args(Kind)]:
        raise BadInput(f"there is no kind {unknown[0][:60]!r}; the kinds are {', '.join(get_args(Kind))}")
    found = list_alerts(wire().store, session, wanted, after)
    if as_json:
        print_json(Page(items=found))
    elif found:
        for each in found:
            say(f"{each.id}  {each.created[:16].replace('T', ' ')}  {each.kind}  {each.place}", "bold")
            say(f"  {' '.join(each.message.split())}")
            if quote := each.detail.get("quote"):
                say(f"  “{printable(quote, limit=240)}”")
            if each.trace_id:
                say(f"  trace {each.trace_id}", "dim")
    else:
        say("No alerts. They are raised while `turnledger serve` runs.")
