"""Gather the commands, and turn errors into a message and exit code 2."""

import os
import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from api.cli import commands
from api.cli.options import Panel
from api.cli.output import warn
from api.discovery import modules_in
from ledger.errors import LedgerError
from probes.catalog import COMMANDS

CLOSED_PIPE = 141
"""As if ended by SIGPIPE. Typer's own 1 would say that a check had failed."""


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # The reader, such as `head`, has all that it wants. Python would complain again when it flushes.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(CLOSED_PIPE)

    def list_commands(self, ctx: Any) -> list[str]:
        """The help shows its panels in the order of their first commands."""
        panels = {name: getattr(command, "rich_help_panel", None) for name, command in self.commands.items()}
        return sorted(panels, key=lambda name: [*Panel, None].index(panels[name]))


def _print_version(asked: bool) -> None:
    if asked:
        print(version("turnledger"))
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """See what your agent's model saw, whether compaction changed a decision, and what restores it."""


def create_cli(wanted: str | None = None) -> typer.Typer:
    """With a command's name, only that command is loaded, so that it starts sooner."""
    app = typer.Typer(
        cls=_Commands,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    modules = modules_in(commands, wanted)
    analyses = [command for command in COMMANDS if wanted in (None, command.split()[0])]
    if not (modules or analyses):
        return create_cli()
    for module in modules:
        app.add_typer(module.app)
    groups = {
        group.name: group.typer_instance for module in modules for group in module.app.registered_groups
    }
    for command in analyses:
        from api.cli.analyses import add_analysis

        add_analysis(groups.get(command.rpartition(" ")[0]) or app, command)
    return app


def main() -> None:
    try:
        create_cli(*sys.argv[1:2])(prog_name="turnledger")
    except (LedgerError, OSError) as error:
        warn(f"error: {error}")
        sys.exit(2)
