import typer

from api.cli.options import Panel, Session, wire
from api.cli.output import JsonFlag, print_json, print_table, say

app = typer.Typer()


@app.command(rich_help_panel=Panel.READ)
def snapshots(session: Session, as_json: JsonFlag = False) -> None:
    """List a session's compactions, with the context's size before and after each."""
    from api.services.reading import snapshot_page

    page = snapshot_page(wire().store, session)
    if as_json:
        print_json(page)
    elif page.items:
        rows = ((item.seq, f"{item.tokens_before:,}", f"{item.tokens_after:,}") for item in page.items)
        print_table(["Event", "Tokens before", "Tokens after"], rows)
    else:
        say("This session was never compacted.")
