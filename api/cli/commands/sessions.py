import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command(rich_help_panel=Panel.READ)
def sessions(as_json: JsonFlag = False) -> None:
    """List the sessions."""
    from api.cli.views.sessions import show_sessions
    from api.services.reading import session_page

    page = session_page(wire().store)
    print_json(page) if as_json else show_sessions(page.items)
