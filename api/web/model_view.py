"""What the model could and could not see at a branch point."""

from dataclasses import dataclass

from api.web.excerpts import Excerpt, Shown, excerpt, readable, show
from ledger.context import Context, History, Log, View, build_context, build_view
from ledger.context.snapshots import thaw
from ledger.events import Event

SHOWN_TO_MODEL = ("message", "tool_call", "tool_result", "compaction")
MAX_DROPPED = 8
MAX_COMPACTIONS_BACK = 4


@dataclass
class ModelView:
    context: Context
    seen: set[int]
    edited: dict[int, Excerpt]
    """What stood in place of an event's own content."""
    dropped: list[Shown]
    """The latest messages of the person that compactions took out of view."""

    def misses(self, event: Shown) -> bool:
        return event.kind in SHOWN_TO_MODEL and event.seq <= self.context.at and event.seq not in self.seen


def view_at(log: Log, at: int | None, history: History) -> ModelView:
    context, view = build_context(log, at, history), build_view(log, at, history)
    seen = {seq for seqs in context.sources for seq in seqs}
    if view.compaction:
        seen.add(view.compaction)
    edited = {
        item.seq: excerpt(readable(item.edit.as_edit["content"]))
        for item in view.items.values()
        if item.edit and not item.hidden
    }
    return ModelView(context, seen, edited, _dropped(log, view, seen))


def _dropped(log: Log, view: View, seen: set[int]) -> list[Shown]:
    gone: dict[int, Event] = {}
    for _ in range(MAX_COMPACTIONS_BACK):
        if view.compaction is None or len(gone) >= MAX_DROPPED:
            break
        view = thaw(log.snapshot(view.compaction, "before"), log)
        gone |= {
            item.seq: item.event
            for item in view.items.values()
            if item.event.from_human and item.seq not in seen
        }
    return [show(gone[seq]) for seq in sorted(gone)[-MAX_DROPPED:]]
