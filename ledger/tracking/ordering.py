"""Spans come in any order, and say little of which agent made them. Find each one's place."""

from hashlib import sha256

from ledger.codec import Json, dumps
from ledger.events import text_of
from ledger.rules import Call
from ledger.tracking.align import common_prefix
from ledger.tracking.call import ModelCall
from ledger.tracking.change import is_summary
from ledger.tracking.mirror import Mirror
from ledger.tracking.pieces import Piece, key_of
from ledger.tracking.request import SentRequest
from ledger.tracking.resolve import resolved
from ledger.tracking.tracker import Tracker

MAX_LABELS = 40


def comes_next(tracker: Tracker, request: SentRequest) -> bool:
    """Whether the request itself shows that no other call lies between the context and it."""
    if request.truncated:
        return False
    whole, _, old, change = tracker.compared(request)
    new = whole.pieces
    if not old:  # A later call would hold a reply, or else a summary beside its prompt.
        said = [piece for piece in new if piece.key.owner not in ("system", "developer")]
        return (
            len(said) == 1
            and said[0].from_user
            and not is_summary(said[0])
            and isinstance(said[0].as_message["content"], str)
        )
    if change.only_adds:
        return not any(piece.from_model for piece in change.tail)
    last = next((at for at, (_, held) in enumerate(change.head) if held is old[-1]), None)
    if last is None or not old[-1].from_model:
        return False
    unseen = [
        *(piece for piece, held in change.head if held is None),
        *(piece for piece, _ in change.head[last + 1 :]),
        *change.tail,
    ]
    return not any(piece.from_model for piece in unseen)


def subagent_of(mirror: Mirror, call: ModelCall) -> Json | None:
    """The `session` data of a subagent, with its id, if this call was made inside one of the session's tools.

    A tool's own span ends, and so arrives, after those of its subagent. So the evidence is a tool call that
    is still unanswered, and a request that shares nothing with the context.
    """
    old = mirror.pieces()
    if not (call.request and old and old[-1].type == "tool_call"):
        return None
    asked = call.request.pieces
    task = next((text_of(piece.as_message["content"]) for piece in asked if piece.from_user), "")
    waiting = [piece for piece in old if piece.type == "tool_call" and piece.response == old[-1].response]
    if not task or any(piece.key == waiting[0].key for piece in asked):
        return None
    callers = [piece for piece in waiting if task in Call("", piece.as_call["arguments"]).strings]
    agent = call.about.get("agent")
    if not callers and (agent == mirror.about.get("agent") or {p.key for p in old} & {p.key for p in asked}):
        return None
    caller = (callers or waiting)[0]
    parent = {"session": mirror.session}
    if callers or len(waiting) == 1:
        parent["call_id"] = caller.as_call["call_id"]
    name = sha256(dumps([caller.ref, agent, task])).hexdigest()[:8]
    return {"id": f"{mirror.session[:180]}.agent-{name}", "parent": parent}


def apply_span(tracker: Tracker, call: ModelCall, started: str) -> None:
    """A span that comes after a later one goes on a side branch, so that the later contexts stay true."""
    mirror = tracker.mirror
    assert call.span
    assert call.request
    _describe(tracker, call.about)
    if mirror.has(call.span.event_id(call.span.parent_id)):
        tracker.record("other", {"nested_span": call.span._asdict()})  # Two instrumentors saw one call.
    elif started >= _latest_start(mirror) or comes_next(tracker, call.request):
        tracker.apply(call)
    elif response := _recorded_response(tracker, call):
        tracker.record("other", {"late_span": call.span._asdict(), "response": response})
    else:
        end = mirror.log.last
        earlier = (e.seq for e in reversed(mirror.log.events) if e.from_model and (e.time or "") <= started)
        tracker.branches.rewind(next(earlier, 0))
        tracker.apply(call)
        tracker.branches.rewind(end)


def _latest_start(mirror: Mirror) -> str:
    pieces = mirror.pieces()
    return (pieces[-1].items[-1].event.time or "") if pieces else ""


def _recorded_response(tracker: Tracker, call: ModelCall) -> str | None:
    """The id of the reply's event, if the session has it already from a later request or another span."""
    assert call.request
    mirror = tracker.mirror
    said = [
        Piece(key_of(*entry), entry.data) for entry in call.reply if entry.type in ("message", "tool_call")
    ]
    if not said:
        return None
    whole = [*resolved(call.request, mirror)[0].pieces, *said]
    for held in (mirror.pieces(), *tracker.branches.left().values()):
        if common_prefix(held[: len(whole)], list(whole)) == len(whole):
            return held[len(whole) - len(said)].ref
    holder = mirror.holder(said[0].key)
    return holder.id if holder and not holder.as_message.get("span_id") else None


def _describe(tracker: Tracker, about: Json) -> None:
    """The first value of each stands, or a label that changes with each call would add as many events."""
    known = tracker.mirror.about
    new = {name: value for name, value in about.items() if name not in known and name != "labels"}
    held = known.get("labels") or {}
    if isinstance(held, dict) and len(held) < MAX_LABELS and about.get("labels", {}).keys() - held.keys():
        new["labels"] = dict([*(held | about["labels"] | held).items()][:MAX_LABELS])
    if new:
        tracker.record("session", new)
