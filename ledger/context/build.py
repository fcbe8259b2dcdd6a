"""The context at a branch point, in one of the three histories."""

from typing import Literal, get_args

from ledger.context.fold import fold
from ledger.context.log import Log, path_from_snapshot
from ledger.context.render import Context, render
from ledger.context.snapshots import thaw
from ledger.context.view import View
from ledger.errors import BadInput
from ledger.events import Event

History = Literal["compacted", "before", "full"]
HISTORIES: tuple[History, ...] = get_args(History)


def build_context(log: Log, at: int | None = None, history: History = "compacted") -> Context:
    """The messages and tools at the moment after event `at`, which defaults to the end."""
    at = _checked(log, at)
    context = context_of(log, build_view(log, at, history), at)
    context.history = history
    if history == "compacted" and not context.missing and _was_checked(log, context):
        context.fidelity = "exact"
    return context


def context_of(log: Log, view: View, at: int) -> Context:
    """Render a view of this session, perhaps an altered one, and say what never arrived."""
    lost = log.gaps(at)
    context = render(
        view, [f"{lost} event(s) that the agent numbered and that never arrived"] if lost else []
    )
    context.session, context.at = log.session, at
    return context


def build_view(log: Log, at: int | None = None, history: History = "compacted") -> View:
    at = _checked(log, at)
    start, events = path_from_snapshot(log, at, snapshots=history != "full")
    if history == "compacted":
        return fold(thaw(log.snapshot(start, "after"), log) if start else View(), events, log)
    compactions = [event for event in events if event.type == "compaction"]
    if history == "full":
        return fold(View(), events, log, _undone(events, compactions, since=0))
    if start and not compactions:
        view, latest = thaw(log.snapshot(start, "before"), log), [log.by_seq([start])[start]]
    else:
        view, latest = thaw(log.snapshot(start, "after"), log) if start else View(), compactions[-1:]
    return fold(view, events, log, _undone(events, latest, since=latest[0].seq if latest else 0))


def _undone(events: list[Event], compactions: list[Event], since: int) -> set[int]:
    """These compactions, the later messages that restore them, and the edits after `since`."""
    seqs = {compaction.id: compaction.seq for compaction in compactions}
    return {*seqs.values()} | {
        event.seq
        for event in events
        if (event.type == "edit" and event.seq > since)
        or (
            event.type == "message"
            and seqs.get(event.as_message.get("restores") or "", event.seq) < event.seq
        )
    }


def _was_checked(log: Log, context: Context) -> bool:
    following = log.by_seq([context.at + 1]).get(context.at + 1)
    if following is None or not following.from_model or following.as_message.get("exact") is not True:
        return False
    # The sender cannot see what others wrote to the session, so its count must agree with ours.
    return following.as_message.get("messages") in (None, len(context.messages))


def _checked(log: Log, at: int | None) -> int:
    if at is not None and not 0 <= at <= log.last:
        raise BadInput(f"session {log.session!r} has {log.last} events, so `at` must be from 0 to {log.last}")
    return log.last if at is None else at
