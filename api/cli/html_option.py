"""`--html FILE`: the result as a self-contained report."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import BaseModel

from api.cli.output import warn
from ledger.errors import BadInput


def _checked(file: Path | None) -> Path | None:
    """Before the run, which may take hours."""
    if file and not file.parent.is_dir():
        raise BadInput(f"--html {file}: the folder {file.parent} does not exist")
    return file


HtmlFile = Annotated[
    Path | None,
    typer.Option("--html", help="Also write a self-contained report.", dir_okay=False, callback=_checked),
]


def write_html(file: Path | None, kind: str, document: BaseModel) -> None:
    if file:
        from api.web.report import html_report

        file.write_text(html_report(kind, document), encoding="utf-8")
        warn(f"Wrote {file}.")
