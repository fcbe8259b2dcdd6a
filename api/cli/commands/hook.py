"""`turnledger hook`. Claude Code's own calls of it take a shorter way, in `api.main`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from api.cli.options import Panel
from api.cli.output import JsonFlag, print_json, say, warn
from api.hook.install import hook_command, install, settings_file, uninstall
from ledger.errors import BadInput

app = typer.Typer()
hook = typer.Typer(
    no_args_is_help=True,
    help="Record and guard Claude Code sessions. Alone, it answers the hook payload on standard input.",
)
app.add_typer(hook, name="hook", rich_help_panel=Panel.RECORD)

ProjectFlag = Annotated[
    bool, typer.Option("--project", help="This folder's .claude/settings.json (default).")
]
LocalFlag = Annotated[bool, typer.Option("--local", help="This folder's .claude/settings.local.json.")]
UserFlag = Annotated[bool, typer.Option("--user", help="Your own settings, for every project.")]


@hook.command("install")
def install_(
    project: ProjectFlag = False,
    local: LocalFlag = False,
    user: UserFlag = False,
    guard: Annotated[
        str | None,
        typer.Option(
            metavar="all|pins|off", help="What to restate: pins and standing orders (all), pins, or nothing."
        ),
    ] = None,
    redact: Annotated[
        bool, typer.Option("--redact", help="Save without well-known keys, tokens and passwords.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add the hook to Claude Code's settings. What is there stays, and doing it again is harmless."""
    from api.hook.settings import GuardMode
    from ledger.store.database import sqlite_file

    variables = {}
    if url := os.environ.get("TURNLEDGER_DB"):
        if database := sqlite_file(url):
            variables["TURNLEDGER_DB"] = f"sqlite:///{database}"
        else:
            warn("Start Claude Code with TURNLEDGER_DB set. It may hold a password, so it is not written.")
    if guard is not None:
        try:
            variables["TURNLEDGER_GUARD"] = GuardMode(guard)
        except ValueError:
            raise BadInput(f"--guard: choose among {', '.join(GuardMode)}") from None
    if redact:
        variables["TURNLEDGER_REDACT"] = "1"
    change = install(_chosen_file(project, local, user), hook_command(variables))
    if as_json:
        print_json(change)
        return
    say(f"{'Added the hook to' if change.changed else 'The hook is already in'} {change.file}")
    if change.changed:
        undo = "turnledger hook uninstall" + " --user" * user + " --local" * local
        say(f"It runs from Claude Code's next start. To undo this: {undo}")
    if change.changed and not (user or local):
        say("It names a path on this machine. If others share that file, use --local instead.")


@hook.command("uninstall")
def uninstall_(
    project: ProjectFlag = False, local: LocalFlag = False, user: UserFlag = False, as_json: JsonFlag = False
) -> None:
    """Take the hook out of Claude Code's settings. Saved sessions and pins stay."""
    change = uninstall(_chosen_file(project, local, user))
    if as_json:
        print_json(change)
    elif change.changed:
        say(f"Removed the hook from {change.file}")
    else:
        say(f"The hook is not in {change.file}; --project, --local and --user choose the file.")


def _chosen_file(project: bool, local: bool, user: bool) -> Path:
    if project + local + user > 1:
        raise BadInput("give only one of --project, --local and --user")
    return settings_file("user" if user else "local" if local else "project")
