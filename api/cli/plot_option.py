"""`--plot FILE`: decay curves as a picture."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from api.cli.output import warn
from ledger.errors import BadInput

if TYPE_CHECKING:
    from probes.decay import DecayReport


def _checked(file: Path | None) -> Path | None:
    """Before the run, which may take hours."""
    if file and file.suffix.lower() not in (".png", ".svg"):
        raise BadInput(f"--plot {file}: the name must end in .png or .svg")
    if file and not file.parent.is_dir():
        raise BadInput(f"--plot {file}: the folder {file.parent} does not exist")
    return file


PlotFile = Annotated[
    Path | None,
    typer.Option("--plot", help="Also draw the curves in this .png or .svg file.", callback=_checked),
]


def write_plot(file: Path | None, reports: Mapping[str, "DecayReport"], title: str = "") -> None:
    if file:
        from probes.decay.plot import plot

        file.write_bytes(plot(reports, file.suffix[1:].lower(), title))
        warn(f"Wrote {file}.")
