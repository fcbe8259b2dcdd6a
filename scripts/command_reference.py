"""Print docs/commands.md, from the commands' own help."""

from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from api.cli.app import create_cli
from api.cli.options import Panel
from probes.options import Options

INTRODUCTION = """# Commands

This page is generated from `turnledger --help` by `make docs`.

Commands work on the database in `TURNLEDGER_DB`, with or without a running server. `--json` prints the
route's document and nothing else. The exit code is 0 when all is well, 1 when a check failed, 2 for bad
input or an error, and 3 when a gate was inconclusive. It is 141 when a reader such as `head` closed the pipe.
"""
MODEL_OPTIONS = set(Options.model_fields)


def reference() -> Iterator[str]:
    yield INTRODUCTION
    commands = get_command(create_cli()).commands
    for panel in Panel:
        yield f"## {panel}\n"
        for name, command in commands.items():
            if command.rich_help_panel == panel:
                yield from _command(name, command)


def _command(name: str, command: Any) -> Iterator[str]:
    yield f"### `{name}`\n\n{command.help}\n"
    calls_model = {parameter.name for parameter in command.params} >= MODEL_OPTIONS
    shown = [
        parameter
        for parameter in command.params
        if not parameter.hidden and not (calls_model and parameter.name in MODEL_OPTIONS)
    ]
    if shown:
        yield "\n".join(["| | |", "|---|---|", *map(_row, shown), ""])
    if calls_model:
        yield "It also takes the [model options](models.md#options).\n"
    for child, subcommand in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {child}", subcommand)


def _row(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        names = parameter.name.upper() + ("…" if parameter.nargs < 0 else "")
    else:
        names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    text = parameter.help or ""
    if parameter.default and parameter.show_default and "default" not in text.lower():
        text += f" Default: {parameter.default}."
    return f"| `{names}` | {text.strip().replace('|', '&#124;')} |"


if __name__ == "__main__":
    print("\n".join(reference()), end="")
