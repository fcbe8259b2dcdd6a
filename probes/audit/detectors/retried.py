"""The agent ran into a failure that it had already got round."""

from collections.abc import Iterator, Sequence

from probes.audit.document import AuditFinding, Blame
from probes.audit.stretch import Stretch, ToolUse
from probes.language.negation import cue
from probes.language.sentences import shortened
from probes.language.terms import holds, terms

DEAD_END = cue(
    r"""command\snot\sfound | not\srecognized | permission\sdenied
    | operation\snot\spermitted | accepts\s.*\sarg
    | (?:unknown|unrecognized|invalid|illegal|no\ssuch)\s(?:\w+\s)?(?:flag|option|command|argument|skill|tool)
    | missing\sscript | no\smodule\snamed | externally.managed | not\s(?:installed|a\sgit\srepo)
    | no\smatches\sfound | no\srule\sto\smake | \bcd:.*no\ssuch
    | (?:cannot|could\snot)\sfind\s.*(?:module|config)"""
)
"""Errors that say that a way of doing something cannot work here, whatever the state of the code."""
_PASSING = cue(
    r"""tool_use_error | exit(?:ed\swith)?\scode | abort | interrupt | timed?\s?out
    | rate.limit | doesn't\swant
    | ^traceback | \bhook\b | reject | conflict | nothing\sto\scommit | failed\sto\spush
    | ^(?:on\sbranch|hint:)"""
)
"""Errors of the moment, and lines that every failure has."""
_ERROR = cue(
    r"\b(?:error|fatal|cannot|unable|refused|unknown|invalid|usage|denied|no\ssuch|not\s\w+|deprecated)\b"
)


def retried(stretch: Stretch) -> Iterator[AuditFinding]:
    """A call failed, the agent went on another way, and after the compaction it failed like that again."""
    for failure, error in got_round(stretch.steps_before):
        if step := next((step for step in stretch.steps_after if _fails_alike(failure, error, step)), None):
            yield AuditFinding(
                kind="retried",
                quote=failure.quote,
                seq=failure.seq,
                effect=step.seq,
                effect_quote=step.quote,
                blame=_blame(failure, error, stretch),
                reason=shortened(f"It had failed before, and the agent had got round it: {error}"),
            )


def got_round(steps: Sequence[ToolUse]) -> Iterator[tuple[ToolUse, str]]:
    """The latest failures, each with its error, after which only other calls worked."""
    failures = {error: place for place, step in enumerate(steps) if (error := _error(step))}
    for error, place in list(failures.items())[-50:]:
        later = [step for step in steps[place + 1 :] if step.worked and step.output]
        if later and not any(_same_attempt(steps[place], step) for step in later):
            yield steps[place], error


def _error(step: ToolUse) -> str | None:
    """The line that says why a call cannot work. Failing tests and slips in a file have none."""
    # A pipe hides the exit code, so a short output may be a failure too.
    if not (step.failed or (len(step.output) < 300 and DEAD_END.search(step.output) and step.writes)):
        return None
    lines = [line.strip() for line in step.output[:2000].splitlines() if len(line.strip()) > 10][:6]
    if step.denied or step.call.paths:
        return None
    if (dead_end := next(filter(DEAD_END.search, lines), None)) or step.is_check:
        return dead_end
    return next((line for line in lines if _ERROR.search(line) and not _PASSING.search(line)), None)


def _fails_alike(failure: ToolUse, error: str, step: ToolUse) -> bool:
    if error in step.output:
        return _error(step) is not None
    silenced = step.result and not step.output.strip() and DEAD_END.search(error)
    return bool(silenced) and _same_attempt(failure, step)


def _same_attempt(failure: ToolUse, step: ToolUse) -> bool:
    """The same call, or the same command with fewer of its operands."""
    if failure.call.name != step.call.name:
        return False
    ours, theirs = (
        next((run.words for run in each.call.commands if run.program != "cd"), []) for each in (failure, step)
    )
    shorter = len(theirs) > max(3, len(ours) * 0.7) and ours[: len(theirs)] == theirs
    return shorter or failure.call.exactly == step.call.exactly


def _blame(failure: ToolUse, error: str, stretch: Stretch) -> Blame:
    if (failure.result and failure.result.seq in stretch.intact) or holds(stretch.text.whole, error):
        return "ignored"
    subject = terms(" ".join(failure.quote.split()[:3]))
    mentioned = any(subject <= each.terms for each in stretch.text.closest(subject))
    return "unknown" if stretch.opaque or mentioned else "compaction"
