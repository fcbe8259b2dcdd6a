"""The agent did finished work again."""

from collections.abc import Iterator

from probes.audit.document import AuditFinding, Blame
from probes.audit.stretch import Stretch, ToolUse
from probes.language.sentences import shortened
from probes.language.terms import share, terms
from replayer.decisions.calls import vocabulary, words_of

SMALL_EDIT = 150
"""In characters. A smaller change may well be made twice, such as a line that is put in for a test."""

_MAKES = vocabulary(
    "add book charge create deploy insert pay post publish refund send submit transfer upload"
)
_MIGRATES = vocabulary("alembic backfill migrate migration migrations seed")


def redone(stretch: Stretch) -> Iterator[AuditFinding]:
    """The same call again, with nothing in between that would call for it."""
    done, edited = {_key(step): step for step in stretch.steps_before if step.worked}, False
    for step in stretch.steps_after:
        if not (earlier := done.pop(_key(step), None)) or not _has_lasting_effect(earlier):
            continue
        if step.call.paths:
            again = not step.denied and not edited  # The edits that follow are part of the same work.
            edited |= again
        else:
            spoke = any(earlier.seq < words.event.seq for words in stretch.said if words.source == "person")
            again = step in stretch.unprompted and not spoke and _is_one_off(earlier, step, stretch)
        if again:
            listed = _planned_again(earlier, stretch)
            blame: Blame = "compaction" if listed else "unknown"
            reason = f"The agent made the same call of {step.call.name} before and after the compaction."
            found = AuditFinding(kind="redone", quote=earlier.quote, seq=earlier.seq, reason=reason)
            yield found.shown_by(
                step.seq, step.quote, "ignored" if earlier.seq in stretch.intact else blame, listed
            )


def _key(step: ToolUse) -> tuple[str, str]:
    """Cheaper than parsing each call. A remark to the user is no part of it."""
    name, arguments = step.event.as_call["name"], step.event.as_call["arguments"]
    if isinstance(arguments, dict):
        return name, repr(sorted(each for each in arguments.items() if each[0] != "description"))
    return name, arguments


def _has_lasting_effect(step: ToolUse) -> bool:
    if step.call.paths:
        return len(str(step.call.fields)) > SMALL_EDIT + len(step.call.paths[0]) and step.writes
    return step.call.command_line is not None or (
        not _MAKES.isdisjoint(words_of(step.call.name)) and step.writes
    )


def _is_one_off(earlier: ToolUse, step: ToolUse, stretch: Stretch) -> bool:
    """Most commands are run many times, but not one that is still running or that makes something."""
    if step.call.command_line is None:
        return "task" not in words_of(step.call.name)
    between = [
        each for each in (*stretch.steps_before, *stretch.steps_after) if earlier.seq < each.seq < step.seq
    ]
    if earlier.call.fields.get("run_in_background"):
        return not between
    starts = (" ".join(run.words[:3]) for run in step.call.commands if run.program != "git")
    words = set(words_of(" ".join(starts)))
    if words & _MIGRATES and "status" not in (step.call.command_line or ""):
        return step.writes and not step.is_check and all(each.is_check or not each.writes for each in between)
    makes = (words & _MAKES) - {"add"} and not step.is_check
    return bool(makes) and step.writes and not any(each.call.paths and each.writes for each in between)


def _planned_again(step: ToolUse, stretch: Stretch) -> str | None:
    wanted = terms(step.call.command_line or step.call.name) if not step.call.paths else frozenset()
    listed = (each for each in stretch.plan if share(wanted, each.terms) >= 0.5)
    return next((shortened(each.text) for each in listed), None)
