import typer

from api.cli.options import Panel, Session, wire
from api.cli.output import JsonFlag, print_json, print_table, say

app = typer.Typer()


@app.command(rich_help_panel=Panel.READ)
def points(session: Session, as_json: JsonFlag = False) -> None:
    """List the branch points: the moment before each of the model's responses."""
    from api.services.reading import point_page

    page = point_page(wire().store, session)
    if as_json:
        print_json(page)
    elif page.items:
        rows = ((p.at, p.compactions, ", ".join(p.calls) or "(text)", p.response_id) for p in page.items)
        print_table(["At", "Compactions", "Then", "Response"], rows)
    else:
        say("This session has no response of a model.")
