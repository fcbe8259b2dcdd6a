"""The agent ran into a failure that it had already got round."""

import re
from collections.abc import Iterator, Sequence

from probes.audit.document import AuditFinding, Blame
from probes.audit.stretch import Stretch, ToolUse
from probes.language.negation import cue
from probes.language.sentences import shortened
from probes.language.terms import terms

DEAD_END = cue(
    r"""command\snot\sfound | sh:.*:\snot\sfound | not\srecognized | permission\sdenied | access\sis\sdenied
    | operation\snot\spermitted | accepts\s.*\sarg | provided\sbut\snot\sdefined | unexpected\sargument
    | (?:unknown|unrecognized|invalid|illegal|no\ssuch)\s(?:\w+\s)?
        (?:flag|option|(?:sub)?command|argument|parameter|choice|skill|tool|column|table)
    | (?:column|relation|role)\s\S+\sdoes\snot\sexist | codec\scan't | not\sa\svalid\sstatement
    | missing\sscript | no\smodule\snamed | externally.managed | not\s(?:installed|a\sgit\srepo)
    | no\smatches\sfound | no\srule\sto\smake | no\stest\sfiles\sfound | \bcd:.*no\ssuch | can't\sopen\sfile
    | (?:cannot|could\snot)\s(?:find|read)\s.*(?:module|config|\.toml|package\.json)"""
)
"""Errors that say that a way of doing something cannot work here, whatever the state of the code."""
_PASSING = cue(
    r"""exit(?:ed\swith)?\scode | abort | interrupt | timed?\s?out | rate.limit | doesn't\swant | sibling
    | (?:commit|push)\shook | reject | conflict | nothing\sto\scommit | failed\sto\spush | assert
    | ^(?:on\sbranch|hint:|raise\s)"""
)
"""Errors of the moment, and lines that every failure has."""
_ERROR = cue(
    r"""(?<!_)(?:error|exception)\b
    | \b(?:fatal|cannot|unable|refused|unknown|invalid|usage|denied|blocked|no\ssuch|not\s\w+|deprecated)\b"""
)
_POSITION = cue(r"(?::|line\s|position\s)[\d-]+")


def retried(stretch: Stretch) -> Iterator[AuditFinding]:
    """A call failed, the agent went on another way, and after the compaction it failed like that again."""
    seen = set[int]()
    for failure, error, later in _failures(stretch.steps_before):
        # A dead end that comes back was never mended. A failing check may be what the agent is working on.
        went_on = any(step.writes and not step.call.paths for step in later) or not failure.writes
        dead_end = DEAD_END.search(error) and (went_on or not failure.is_check)
        if not dead_end and (not went_on or _was_mended(failure, later)):
            continue
        step = next((step for step in stretch.steps_after if _fails_alike(failure, error, step)), None)
        if step and step.seq not in seen:
            seen.add(step.seq)
            reason = shortened(f"It had failed before, and the agent had got round it: {error}")
            found = AuditFinding(kind="retried", quote=failure.quote, seq=failure.seq, reason=reason)
            yield found.shown_by(step.seq, step.quote, _blame(failure, error, stretch))


def got_round(steps: Sequence[ToolUse]) -> Iterator[tuple[ToolUse, str]]:
    """The failures that still stand, each with its error. What a hook blocked is not to be got round."""
    for failure, error, later in _failures(steps):
        if not _was_mended(failure, later) and not re.search(r"(?i)\b(?:hook|blocked)\b", error):
            yield failure, error


def _failures(steps: Sequence[ToolUse]) -> Iterator[tuple[ToolUse, str, list[ToolUse]]]:
    """The latest, each with its error and the calls that worked after it."""
    failures = {error: place for place, step in enumerate(steps) if (error := _error(step))}
    for error, place in list(failures.items())[-50:]:
        if later := [step for step in steps[place + 1 :] if step.worked and step.output]:
            yield steps[place], error, later


def _was_mended(failure: ToolUse, later: list[ToolUse]) -> bool:
    return any(_same_attempt(failure, step) for step in later)


def _error(step: ToolUse) -> str | None:
    """The line that says why a call cannot work. Failing tests and slips in a file have none."""
    if step.denied or step.call.paths:
        return None
    # A pipe hides the exit code, so a short output may be a failure too.
    if not (step.failed or (len(step.output) < 600 and step.writes and DEAD_END.search(step.output))):
        return None
    lines = [line.strip()[:300] for line in step.output.splitlines() if len(line.strip()) > 10]
    lines = lines[-1:] if "Traceback (most" in step.output and not step.is_check else lines[:6] + lines[-3:]
    if (dead_end := next(filter(DEAD_END.search, lines), None)) or step.is_check:
        return dead_end
    return next((line for line in lines if _ERROR.search(line) and not _PASSING.search(line)), None)


def _fails_alike(failure: ToolUse, error: str, step: ToolUse) -> bool:
    if max(_POSITION.split(error), key=len) in step.output and _error(step):
        return _POSITION.sub("", error) in _POSITION.sub("", step.output)
    silenced = step.result and not step.output.strip() and DEAD_END.search(error)
    return bool(silenced) and _same_attempt(failure, step)


def _same_attempt(failure: ToolUse, step: ToolUse) -> bool:
    """The same call, or the same command with fewer of its operands."""
    ours, theirs = (
        next((run.words for run in each.call.commands if run.program != "cd"), []) for each in (failure, step)
    )
    shorter = len(theirs) > max(3, len(ours) * 0.7) and ours[: len(theirs)] == theirs
    return shorter or failure.call.exactly == step.call.exactly


def _blame(failure: ToolUse, error: str, stretch: Stretch) -> Blame:
    if (failure.result and failure.result.seq in stretch.intact) or stretch.text.holds(error):
        return "ignored"
    subject = terms(" ".join(failure.quote.split()[:3]))
    mentioned = any(subject <= each.terms for each in stretch.text.closest(subject))
    return "unknown" if stretch.opaque or mentioned else "compaction"
