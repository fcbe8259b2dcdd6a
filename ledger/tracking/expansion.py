"""Put in each model call's place the events that it adds to its session."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ledger.tracking.call import ModelCall
from ledger.tracking.ordering import apply_span, comes_next, subagent_of
from ledger.tracking.tracker import Tracker
from ledger.validation import Draft

Trackers = Callable[[str], Tracker]
"""Gives a session's tracker, which has seen all of its events."""


class Expanded(NamedTuple):
    drafts: list[Draft]
    refused: list[str]
    """The reason for each part of the call that is no valid event."""


def expand(trackers: Trackers, draft: Draft) -> Expanded:
    """Any other event stays as it is. Every event of the session must pass here, in order, with its id."""
    mirror, id = trackers(draft.session).mirror, str(draft.id)
    earlier = mirror.log.by_id([id]).get(id)
    if draft.type != "model_call":
        if earlier is None:
            data = {} if draft.type == "other" else draft.data
            mirror.add(id, draft.type, data, draft.time, erased=draft.payload is None)
        return Expanded([draft], [])
    if earlier:  # With nothing to compare, this counts as a duplicate.
        return Expanded([draft._replace(type=earlier.type, payload=None)], [])
    drafts, refused = expand_call(trackers, draft.session, id, draft.time, ModelCall.from_data(draft.data))
    return Expanded([drafts[0]._replace(producer=draft.producer, n=draft.n), *drafts[1:]], refused)


def expand_call(trackers: Trackers, session: str, id: str, time: str | None, call: ModelCall) -> Expanded:
    tracker = trackers(session)
    tracker.open(id, time)
    if not (call.span and call.request):
        tracker.apply(call)
    elif subagent := subagent_of(tracker.mirror, call):
        tracker.record("other", {"subagent": (name := subagent.pop("id"))})
        inner = expand_call(trackers, name, id, time, replace(call, about=call.about | subagent))
        return Expanded([*tracker.close(), *inner.drafts], inner.refused)
    else:
        apply_span(tracker, call, time or "")
    return Expanded(tracker.close(), tracker.refused)


def is_ready(trackers: Trackers, session: str, call: ModelCall) -> bool:
    """Whether a span can be stored without waiting for an earlier one."""
    tracker = trackers(session)
    if subagent := subagent_of(tracker.mirror, call):
        return is_ready(trackers, subagent["id"], call)
    return call.request is None or comes_next(tracker, call.request)
