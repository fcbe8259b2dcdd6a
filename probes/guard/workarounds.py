"""Commands that could not work, each with the one that worked in its place."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from ledger.events import Event
from probes.audit.actions import ACTIONS
from probes.audit.detectors.retried import DEAD_END, got_round
from probes.audit.stretch import ToolUse, tool_uses
from probes.guard.unsafe import has_secret, is_risky

MAX_WORKAROUNDS = 8
MAX_COMMAND = 200
TRIES = 6
"""How many calls after a failure may hold its replacement."""

_PREPARES = ("--help", "-h", "help", "--version", "install", "which")


def workarounds(events: Sequence[Event]) -> list[str]:
    """The latest few. Only the agent's commands are quoted: a tool's output could say anything."""
    return list(dict.fromkeys(_lines(tool_uses(events))))[-MAX_WORKAROUNDS:]


def _lines(steps: list[ToolUse]) -> Iterator[str]:
    places = {step.seq: place for place, step in enumerate(steps)}
    for failure, error in got_round(steps):
        if not (failure.writes or DEAD_END.search(error)):
            continue  # A look in the wrong place.
        if not (failure.failed or ": " in error):
            continue  # A report that something is missing, and no error that a pipe hid.
        following = steps[places[failure.seq] + 1 :][:TRIES]
        worked = next((step for step in following if _replaces(failure, step)), None)
        if worked and _can_be_quoted(failure) and _can_be_quoted(worked):
            # Some of the patterns span free text.
            why = f" ({found[0]})" if (found := DEAD_END.search(error)) and len(found[0]) <= 25 else ""
            yield f"`{failure.call.command_line}` failed{why}; `{worked.call.command_line}` worked."


def _replaces(failure: ToolUse, step: ToolUse) -> bool:
    """Most of its words are the same, and it is no mere look at what went wrong."""
    if not step.worked or DEAD_END.search(step.output[:300]) or (failure.writes and not step.writes):
        return False
    tried, used = _words(failure), _words(step)
    return bool(tried) and (used - tried).isdisjoint(_PREPARES) and len(tried & used) >= len(tried) / 2


def _words(step: ToolUse) -> set[str]:
    """`.venv/bin/python3` and `python` are the same word."""
    runs = (run for run in step.call.commands if not run.piped and run.program != "cd")
    return {PurePosixPath(word).name.rstrip("0123456789.") or word for run in runs for word in run.words}


def _can_be_quoted(step: ToolUse) -> bool:
    """What got past a check by force is no way to be recommended."""
    line = step.call.command_line or ""
    acts = any(action.taken_by(step) for action in ACTIONS)
    return (
        0 < len(line) <= MAX_COMMAND
        and line.isprintable()
        and not (acts or is_risky(line) or has_secret(line))
    )
