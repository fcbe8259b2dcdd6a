import gc
from typing import Annotated

import typer

from api.cli.options import Panel, wire

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on. Beyond loopback it needs a token.")] = (
        "127.0.0.1"
    ),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
) -> None:
    """Serve the REST API and the web app, store what arrives over NATS, and run jobs."""
    gc.disable()  # Loading makes many objects and little garbage. The server turns it back on.
    try:
        from api.server import run

        run.serve(wire(), host, port)
    finally:
        gc.enable()
