"""`turnledger import`."""

import gc
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, showing_progress, warn
from api.cli.views.importing import print_news, print_receipt
from ledger.errors import BadInput

app = typer.Typer()


@app.command("import", rich_help_panel=Panel.RECORD)
def import_(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files, or folders of them.", show_default=False)
    ] = None,
    discover: Annotated[
        bool, typer.Option("--discover", help="Find your Claude Code, Codex, pi and OpenCode sessions.")
    ] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Keep importing as files grow or appear.")] = False,
    name: Annotated[
        str | None, typer.Option("--as", metavar="ID", help="Store one file's session under a new id.")
    ] = None,
    redact: Annotated[
        bool, typer.Option("--redact", help="Take out well-known keys, tokens and passwords.")
    ] = False,
    patterns: Annotated[
        list[str] | None,
        typer.Option("--redact-pattern", metavar="REGEX", help="Take out what this matches. Repeatable."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Import transcripts, chat logs or an export. Importing a file again adds only what is new."""
    from ledger import importers
    from ledger.redaction import Redactor

    named = paths or []
    if not named and not discover:
        raise BadInput("name files or folders to import, or give --discover")
    redactor = Redactor(patterns or (), secrets=redact).event if redact or patterns else None
    run = partial(importers.import_paths, wire().store, name=name, redact=redactor)
    usual = importers.discover if discover else list[Path]
    gc.freeze()  # Or each batch of events would make the collector walk every loaded module.
    with showing_progress() as progress:
        receipt = run(named, found=usual(), progress=progress)
    (print_json if as_json else print_receipt)(receipt)
    if discover and not (receipt.sessions or receipt.rejected):
        warn("Found no session of Claude Code, Codex, pi or OpenCode. If you have some, name their folder.")
    if follow:
        reported = {refused.model_dump_json() for refused in receipt.rejected}
        for changed in importers.follow(
            lambda: [*(file for path in named for file in importers.files_in(path)), *usual()]
        ):
            news = run([], found=changed, growing=True)
            news.rejected = [one for one in news.rejected if one.model_dump_json() not in reported]
            reported.update(refused.model_dump_json() for refused in news.rejected)
            if news.stored or news.rejected or news.warnings:
                (print_json if as_json else print_news)(news)
    if receipt.rejected:
        whole_file = any(refused.line is None and refused.index is None for refused in receipt.rejected)
        raise typer.Exit(2 if whole_file else 1)
