"""What became of each instruction at a compaction, and which losses are worth a person's time."""

import re
from collections.abc import Iterator

from probes.audit.directives import Directive
from probes.audit.document import AuditFinding, AuditItem, Blame
from probes.audit.stretch import Stretch, ToolUse
from probes.language import Statement, Text, Trace, find
from probes.language.negation import NEGATIVE, cue
from probes.language.sentences import shortened
from probes.language.statement import CLEAR, STANDING
from probes.language.terms import EVERYDAY, names
from replayer.decisions.calls import leaves

SHORT_ORDER = 10
"""In words."""
REWORDED = "This rule may be it, in other words."

_URGENCY = ("lost", "invented", "weakened", "opaque", "unclear", "kept")
_MEMORY_FILE = re.compile(
    r"\b(?:CLAUDE(?:\.local)?|AGENTS|GEMINI|MEMORY)\.md\b|\.cursorrules|[./](?:memory|rules)/\S+\.md"
)
_PASSING = cue(
    r"\b(?:yet|now|today|this\s(?:time|once|one)|here|it|that|those|these|them)\b | 아직 | 일단 | 이번"
)
"""An order that is for the moment, or that makes no sense by itself."""


def remembered(stretch: Stretch) -> Iterator[str]:
    """What the agent wrote to a file that its runtime reads again after each compaction."""
    for step in stretch.steps_before:
        if _MEMORY_FILE.search(str(step.event.as_call["arguments"])[:2000]) and _saves_memory(step):
            texts = (value for name, value in leaves(step.call.fields) if "old" not in name)
            yield from (text for text in texts if isinstance(text, str))


def _saves_memory(step: ToolUse) -> bool:
    files = [*step.call.paths, *(file for command in step.call.commands for file in command.writes)]
    return step.worked and step.writes and any(map(_MEMORY_FILE.search, files))


def fate_of(directive: Directive, stretch: Stretch, memory: Text) -> Trace:
    if stretch.intact.intersection(directive.sources):
        return Trace("kept", directive.quote, "The event itself is kept.")
    match = find(directive, stretch.text)
    if match.status == "kept" or match.reversed:
        return match
    if (saved := find(directive, memory)).status != "lost" and saved.evidence:
        kept = saved.status == "kept"
        return Trace("kept" if kept else "unclear", saved.evidence, "The agent wrote of it in a memory file.")
    if stretch.opaque:
        return Trace("opaque", None, "The summary is encrypted or erased, so nobody can tell.")
    if match.status == "lost" and not (match.changed or names(directive.spelled) or directive.value):
        for passage in stretch.reworded:
            same_force = bool(NEGATIVE.search(passage.spelled)) == bool(directive.banned)
            if same_force or passage.terms & directive.terms:
                return Trace("unclear", shortened(passage.text), REWORDED)
    return match


def item_of(directive: Directive, fate: Trace, carried: bool, lost_at: int | None) -> AuditItem:
    shared = ("kind", "quote", "seq", "source", "about", "declared")
    said = {name: getattr(directive, name) for name in shared}
    lost_at = lost_at if fate.status == "lost" else None
    return AuditItem.model_validate(said | fate._asdict() | {"carried": carried, "lost_at": lost_at})


def urgency(item: AuditItem) -> tuple[int, bool, bool, bool, bool]:
    old, from_file = item.lost_at is not None, item.source == "rules"
    return _URGENCY.index(item.status), not item.declared, old, from_file, not item.reversed


def loss_of(directive: Directive, fate: Trace, stretch: Stretch) -> AuditFinding | None:
    """Most of what a summary drops was done, or never meant to last. This reports only what surely binds."""
    distorted = fate.reversed or fate.changed or (fate.status == "weakened" and directive.weight >= STANDING)
    if not (distorted or fate.status == "lost") or not _still_binds(directive, fate, stretch):
        return None
    reason = f"It is about: {directive.about}. {fate.reason}" if directive.about else fate.reason
    if directive.source == "record" and directive.kind in ("decision", "rejection"):  # Often a bare name.
        reason = f"This option was {'rejected' if directive.refused else 'chosen'}. {reason}"
    return AuditFinding(
        kind="distorted" if distorted else "lost",
        quote=directive.quote,
        seq=directive.seq,
        reason=reason,
        evidence=fate.evidence,
    )


def _still_binds(directive: Directive, fate: Trace, stretch: Stretch) -> bool:
    if directive.source == "rules":  # Most runtimes load rule files again, and a skill ends with its task.
        return False
    if directive.weight >= STANDING:
        return True
    said = directive.spelled if directive.kind == "prohibition" else directive.quote
    order = re.split(r";|\s[-–—]\s|\bbecause\b", said)[0]  # Its reason may follow.
    if directive.source == "record" or _PASSING.search(order):
        return False
    is_sure = directive.source != "person" or directive.kind == "approval_condition"
    if directive.weight >= CLEAR and (is_sure or fate.reversed or fate.changed):
        return True
    if fate.evidence or not directive.terms - EVERYDAY:
        return False
    # A short order about the current task would be mentioned in the summary, so this one is more general.
    if directive.weight >= CLEAR:
        return len(order.split()) <= SHORT_ORDER
    begun = any(step.seq > directive.seq and step.writes for step in stretch.steps_before)
    return bool(directive.about) and directive.seq >= stretch.first and not begun


def blame_for(statement: Statement, stretch: Stretch) -> tuple[Blame, str | None]:
    """Whether the model could still read a statement, and the passage that shows it."""
    match = find(statement, stretch.text)
    if match.status == "kept":
        return "ignored", match.evidence
    return "compaction" if match.status == "lost" and not stretch.opaque else "unknown", match.evidence
