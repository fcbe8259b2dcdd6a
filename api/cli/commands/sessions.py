from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, say

app = typer.Typer()


@app.command(rich_help_panel=Panel.READ)
def sessions(
    label: Annotated[list[str] | None, typer.Option(help="Only with this KEY=VALUE. Repeatable.")] = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent's.")] = None,
    agent_model: Annotated[str | None, typer.Option(help="Only those that used this model.")] = None,
    since: Annotated[str | None, typer.Option(help="Last active since then, such as 7d or a date.")] = None,
    until: Annotated[str | None, typer.Option(help="Last active before then.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the sessions."""
    from api.cli.views.sessions import show_sessions
    from api.services.reading import session_page
    from ledger.selection import Filter

    chosen = Filter(label or (), agent, agent_model, since, until)
    page = session_page(wire().store, chosen)
    if as_json:
        print_json(page)
    elif chosen and not page.items:
        say("No session matches. `turnledger sessions --json` shows each one's agent and labels.")
    else:
        show_sessions(page.items)
