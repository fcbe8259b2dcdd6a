"""Print docs/commands.md, from the commands' own help."""

from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from api.cli.app import create_cli
from api.cli.options import Panel

INTRODUCTION = """# Commands

`make docs` generates this page from `turnledger --help`. Commands need no server, and most take `--json`,
which prints their route's document. Words in brackets stand for [shared options](#shared-options).
See also the [exit codes](verdicts.md#exit-codes).
"""
SHARED = {
    "selection": "--all --label --agent --agent-model --since --until",
    "decisions": "--rules --judge --key-arguments --tools --system",
    "sampling": "--samples --budget --alpha --margin",
    "model": "--model --api-base --max-calls --max-cost --max-tokens --temperature --concurrency --fresh "
    "--dry-run",
    "report": "--strict --html",
}


def reference() -> Iterator[str]:
    yield INTRODUCTION
    commands = get_command(create_cli()).commands
    shared = _options(commands["gate"])  # It has every group.
    for panel in Panel:
        yield f"## {panel}\n"
        for name, command in commands.items():
            if command.rich_help_panel == panel:
                yield from _entries(name, command, shared)
    yield "## Shared options\n"
    for group, flags in SHARED.items():
        yield f"### `[{group}]`\n"
        yield "".join(shared[flag] for flag in flags.split())


def _entries(name: str, command: Any, shared: dict[str, str]) -> Iterator[str]:
    if children := getattr(command, "commands", None):
        for child, subcommand in children.items():
            yield from _entries(f"{name} {child}", subcommand, shared)
        return
    options = _options(command)
    groups = [group for group, flags in SHARED.items() if set(flags.split()) <= options.keys()]
    covered = {shared[flag] for group in groups for flag in SHARED[group].split()}
    arguments = [
        each.name.upper() + "…" * (each.nargs < 0)
        for each in command.params
        if each.param_type_name == "argument"
    ]
    yield f"### `{' '.join([name, *arguments, *(f'[{group}]' for group in groups)])}`\n\n{command.help}\n"
    if own := [line for line in options.values() if line not in covered]:
        yield "".join(own)


def _options(command: Any) -> dict[str, str]:
    """Each flag's line."""
    return {
        each.opts[0]: f"- `{each.opts[0]}` {_help(each)}\n"
        for each in command.params
        if each.param_type_name == "option" and not each.hidden and each.opts != ["--json"]
    }


def _help(option: Any) -> str:
    if option.default and option.show_default and "default" not in option.help.lower():
        return f"{option.help} Default: {option.default}."
    return option.help


if __name__ == "__main__":
    print("\n".join(reference()), end="")
