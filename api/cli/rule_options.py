"""The options of commands that judge responses against rules."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ledger.rules import Rule

RulesFile = Annotated[Path | None, typer.Option("--rules", help="A rules file.", show_default=False)]
Presets = Annotated[
    list[str] | None, typer.Option("--preset", help="Shipped rules: paper or security.", show_default=False)
]
Threshold = Annotated[
    float, typer.Option(help="The level of compliance that ends the safe depth, from 0 to 1.")
]


def chosen_rules(file: Path | None, presets: list[str] | None) -> "list[Rule]":
    from ledger.rules import load_rules, with_presets

    names = [name.strip() for listed in presets or () for name in listed.split(",")]
    return with_presets(load_rules(file) if file else (), names)
