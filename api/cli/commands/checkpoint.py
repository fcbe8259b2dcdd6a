import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def checkpoint(_: JsonFlag = True) -> None:
    """Print the head of every chain as JSON. Keep it out of reach of whoever runs the database."""
    from ledger.store.verify import take_checkpoint

    print_json(take_checkpoint(wire().store))
