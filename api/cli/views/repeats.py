"""Repeats, by project."""

from pathlib import Path

from api.cli.output import plain, say
from api.cli.views.usage import show_usage
from probes.repeats.result import Repeat, Repeats

ITEMS, QUOTES = 20, 3


def show(result: Repeats, since: str | None = None, limit: int | None = None) -> None:
    shown = result.items[: limit or ITEMS]
    for project in dict.fromkeys(item.project for item in shown):
        say(project or "No project", "bold underline")
        items = [item for item in shown if item.project == project]
        for item in items:
            if item.line:
                _show_repeat(item)
        if routine := [item for item in items if not item.line]:
            say("\nRoutine commands, which suit a slash command better than a rule:", "bold")
            for item in routine:
                say(plain(f"- {item.text}", limit=80) + plain(f"  ({_times(item)})", "dim"))
        say()
    if not result.sessions and since:
        say("Nothing was typed in that time. Try an earlier --since, or name transcripts or their folder.")
    elif not result.sessions:
        say("There is no session to read. For your coding agents' own files: turnledger repeats --since 30d")
    elif more := result.total - len(shown):
        say(f"{more:,} more: raise --limit, or choose a --project.")
    if result.model:
        show_usage(result)


def _show_repeat(item: Repeat) -> None:
    say()
    say(plain(item.text, "bold", limit=200) + plain(f"  ({item.kind}, {_times(item)})", "dim"))
    wordings = {each.quote.casefold(): each for each in item.said}
    for each in [*wordings.values()][:QUOTES]:
        say(plain(f"    {each.session} #{each.seq}  ", "dim") + plain(each.quote, limit=120))
    if item.written_in:
        say(plain(f"  Already in {_short(item)}: ", "yellow") + plain(item.evidence, limit=200))
    else:
        where = "Not found in CLAUDE.md or AGENTS.md. Add" if item.written is False else "A line to add"
        say(plain(f"  {where}: ") + plain(f"- {item.line}", "green"))


def _short(item: Repeat) -> Path:
    file, project = Path(item.written_in or ""), Path(item.project or "")
    return file.relative_to(project) if file.is_relative_to(project) else file


def _times(item: Repeat) -> str:
    return f"{item.count:,} times in {item.sessions:,} sessions"
