from functools import cache

import typer

from api.cli.options import Panel, wire

app = typer.Typer()


@app.command(rich_help_panel=Panel.READ)
def mcp() -> None:
    """Let an agent recall what compaction removed. An MCP server; `hook install --recall` sets it up."""
    from api.mcp import create_server

    create_server(cache(lambda: wire().store)).run()
