"""Print docs/commands.md, from the commands' own help."""

from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from api.cli.app import create_cli
from api.cli.options import Panel

INTRODUCTION = """# Commands

`make docs` generates this page. `turnledger COMMAND --help` explains each option. Commands need no server,
and most take `--json`, which prints their route's document. See also the [shared options](#shared-options)
and the [exit codes](verdicts.md#exit-codes).
"""
SHARED = {
    "selection": "--all --label --agent --agent-model --since --until",
    "model": "--model --api-base --max-calls --max-cost --max-tokens --temperature --concurrency --fresh "
    "--dry-run",
    "report": "--strict --html",
}


def reference() -> Iterator[str]:
    yield INTRODUCTION
    commands = get_command(create_cli()).commands
    for panel in Panel:
        yield f"## {panel}\n"
        for name, command in commands.items():
            if command.rich_help_panel == panel:
                yield from _entries(name, command)
        yield ""
    yield "## Shared options\n"
    described = {each.opts[0]: each.help for each in commands["check"].params}
    for group, flags in SHARED.items():
        yield f"`[{group}]`\n"
        yield from (f"- `{flag}`: {described[flag]}" for flag in flags.split())
        yield ""


def _entries(name: str, command: Any) -> Iterator[str]:
    children = getattr(command, "commands", {})
    if not children or command.invoke_without_command:
        yield f"- **`{name}`** {_usage(command)}".rstrip() + f"\n  {command.help}"
    for child, subcommand in children.items():
        yield from _entries(f"{name} {child}", subcommand)


def _usage(command: Any) -> str:
    shown = [each for each in command.params if not each.hidden]
    arguments = [each for each in shown if each.param_type_name == "argument"]
    flags = [each.opts[0] for each in shown if each not in arguments and each.opts != ["--json"]]
    for group, members in SHARED.items():
        if set(members.split()) <= set(flags):
            flags = [*(flag for flag in flags if flag not in members.split()), f"[{group}]"]
    words = [each.name.upper() + "…" * (each.nargs < 0) for each in arguments] + flags
    return f"`{' '.join(words)}`" if words else ""


if __name__ == "__main__":
    print("\n".join(reference()), end="")
