import typer

from api.cli.options import Panel
from api.cli.output import JsonFlag

app = typer.Typer()


@app.command(rich_help_panel=Panel.RECORD)
def schema(as_json: JsonFlag = False) -> None:
    """Print the JSON Schema of an event."""
    import json

    from ledger.validation import event_json_schema

    print(json.dumps(event_json_schema(), indent=None if as_json else 2))
