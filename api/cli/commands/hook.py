"""`turnledger hook`. An agent's own calls of it take a shorter way, in `api.main`."""

import os
from typing import Annotated

import typer

from api.cli.options import Panel
from api.cli.output import JsonFlag, print_json, say, warn
from api.hook.agents import CODEX, Scope, agent_named
from api.hook.install import has_recall, hook_command, install, keep_out_of_git, program_path, uninstall
from api.hook.recall import server_entry, servers_file, set_server
from ledger.errors import BadInput

app = typer.Typer()
hook = typer.Typer(
    no_args_is_help=True,
    help="Record and guard Claude Code and Codex sessions. Alone, it answers a payload on standard input.",
)
app.add_typer(hook, name="hook", rich_help_panel=Panel.RECORD)

AgentName = Annotated[str, typer.Option("--agent", metavar="claude-code|codex", help="Whose settings.")]
ProjectFlag = Annotated[bool, typer.Option("--project", help="This folder's settings (default).")]
LocalFlag = Annotated[bool, typer.Option("--local", help="This folder's settings, kept out of Git.")]
UserFlag = Annotated[bool, typer.Option("--user", help="Your own settings, for every project.")]


@hook.command("install")
def install_(
    agent_name: AgentName = "claude-code",
    project: ProjectFlag = False,
    local: LocalFlag = False,
    user: UserFlag = False,
    guard: Annotated[
        str | None,
        typer.Option(
            metavar="all|pins|off",
            help="What to restate: pins and what the session taught, pins, or nothing.",
        ),
    ] = None,
    redact: Annotated[
        bool, typer.Option("--redact", help="Save without well-known keys, tokens and passwords.")
    ] = False,
    recall: Annotated[
        bool, typer.Option("--recall", help="Also give the agent a tool to search what compaction removed.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add the hook to the agent's settings. What is there stays, and doing it again is harmless."""
    from api.hook.settings import GuardMode
    from ledger.store.database import sqlite_file

    agent, scope, variables = agent_named(agent_name), _scope(project, local, user), {}
    if url := os.environ.get("TURNLEDGER_DB"):
        if database := sqlite_file(url):
            variables["TURNLEDGER_DB"] = f"sqlite:///{database}"
        else:
            warn(f"Start {agent.title} with TURNLEDGER_DB set. It may hold a password, so it is not written.")
    if guard is not None:
        try:
            variables["TURNLEDGER_GUARD"] = GuardMode(guard)
        except ValueError:
            raise BadInput(f"--guard: choose among {', '.join(GuardMode)}") from None
    if redact:
        variables["TURNLEDGER_REDACT"] = "1"
    file, servers = agent.settings_file(scope), servers_file(agent, scope)
    recall |= has_recall(file)  # Its hook saves too, so it must not keep the old options.
    served = recall and set_server(agent, scope, server_entry(program_path(), variables))
    change = install(file, hook_command(variables), agent, recall=recall and agent is not CODEX)
    for written in (file, servers) if recall and agent is CODEX else (file,):
        if local and not keep_out_of_git(written):
            warn(f"Git tracks {written}, which now names a path on this machine. Leave it out of commits.")
    change.changed |= served
    if as_json:
        print_json(change)
        return
    say(f"{'Added the hook to' if change.changed else 'The hook is already in'} {change.file}")
    if recall:
        say(f"{'Added recall to' if served else 'Recall is already in'} {servers}")
    if change.changed:
        undo = "turnledger hook uninstall" + " --user" * user + " --local" * local
        undo += " --agent codex" * (agent is CODEX)
        say(f"{agent.starting} To undo this: {undo}")
    if change.changed and not (user or local):
        say("It names a path on this machine. If others share that file, use --local instead.")


@hook.command("uninstall")
def uninstall_(
    agent_name: AgentName = "claude-code",
    project: ProjectFlag = False,
    local: LocalFlag = False,
    user: UserFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Take the hook and recall out of the agent's settings. Saved sessions and pins stay."""
    agent, scope = agent_named(agent_name), _scope(project, local, user)
    change = uninstall(agent.settings_file(scope))
    change.changed |= set_server(agent, scope, None)
    if as_json:
        print_json(change)
    elif change.changed:
        say(f"Removed the hook from {change.file}")
    else:
        say(f"The hook is not in {change.file}; --agent, --project, --local and --user choose the file.")


def _scope(project: bool, local: bool, user: bool) -> Scope:
    if project + local + user > 1:
        raise BadInput("give only one of --project, --local and --user")
    return "user" if user else "local" if local else "project"
