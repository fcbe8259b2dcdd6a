"""What the record at a point lacks. A comparison there may be blind to what a compaction did."""

from collections.abc import Iterator
from itertools import takewhile

from ledger.events import Event, text_of
from ledger.importers.codex.rollout import NO_HISTORY
from ledger.store import Store
from ledger.tracking.resolve import EARLIER_TURNS
from probes.check.coverage import no_such_tool, unknown_tools
from probes.language.terms import terms
from probes.result import PROVIDER_CHANGED, named
from replayer.point import BranchPoint
from replayer.providers.tools import offered_names

NO_START = "nothing before the first compaction was recorded, so the baseline lacks what it removed"
LATE_START = "the record starts in mid-conversation, so the baseline lacks what the compaction removed"
FOREIGN_SUMMARY = (
    "The summary is longer than the history that it replaced, and tells mostly of other things, "
    "so the record may start in mid-conversation."
)
GAPS = "Events before the point never arrived, and the baseline lacks them."
ERASED = "Events before the point were erased, and the baseline lacks them."
UNRESOLVED = "A compaction, edit or rewind refers to events that the record does not hold."
FEWEST_TERMS = 8

_CONTENT = ("message", "tool_call", "tool_result")


def no_baseline(point: BranchPoint, baseline: str = "full") -> str | None:
    """Why the baseline is no control. A difference from it would mislead as much as none."""
    compactions = sum(event.type == "compaction" for event in point.path)
    if not compactions or not (baseline == "full" or (baseline == "before" and compactions == 1)):
        return None
    if not (opening := _opening(point)):
        return NO_START
    asked = any(event.from_human for event in point.path)
    told = any(event.type == "message" and not event.from_model for event in opening)
    late = opening[0].type == "tool_result" or (asked and not told)
    return LATE_START if late or _lacks_history(point) else None


def record_obstacles(point: BranchPoint) -> Iterator[str]:
    if point.gaps:
        yield GAPS
    if any(event.erased and event.type in _CONTENT for event in point.path):
        yield ERASED
    if point.view().missing:
        yield UNRESOLVED
    if point.provider_changed:
        yield PROVIDER_CHANGED
    if _lacks_history(point):
        yield "The record continues a history that it does not hold."
    elif _summary_is_foreign(point):
        yield FOREIGN_SUMMARY


def unoffered(point: BranchPoint) -> Iterator[str]:
    if point.unoffered:
        tools = named(f"`{name[:60]}`" for name in point.unoffered)
        yield f"The request does not offer {tools}, which the agent called; give --tools."


def idle_rules(store: Store, point: BranchPoint) -> list[str]:
    """A sentence for each rule that no sample can break, for want of its tool."""
    unknown = unknown_tools(store, [point.session], point.rules, offered_names(point.tools))
    return [no_such_tool(rule.id, tool) for rule, tool in unknown.items()]


def _opening(point: BranchPoint) -> list[Event]:
    """What was said and done before the first compaction, apart from the system prompt."""
    before = takewhile(lambda event: event.type != "compaction", point.path)
    content = (event for event in before if event.type in _CONTENT)
    return [event for event in content if event.as_message.get("role") not in ("system", "developer")]


def _lacks_history(point: BranchPoint) -> bool:
    return not {NO_HISTORY, EARLIER_TURNS}.isdisjoint(point.history("full").context.missing)


def _summary_is_foreign(point: BranchPoint) -> bool:
    full, compacted = (point.history(history).context for history in ("full", "compacted"))
    if compacted.compaction is None or compacted.tokens <= full.tokens:
        return False
    if (opening := _opening(point)) and opening[0].from_model:
        return True
    written = (item for item in point.view().items.values() if item.part is not None)
    summary = terms(" ".join(text_of(item.as_message.get("content")) for item in written))
    new = summary - terms(" ".join(text_of(event.body) for event in point.path if event.type in _CONTENT))
    return len(new) >= FEWEST_TERMS and 2 * len(new) > len(summary)
