"""Find the tool calls that a framework's approvals are about.

LangGraph names a call only by its tool and arguments when it asks, and only by its place when it is
answered, which may be in another process.
"""

from collections.abc import Iterator

from ledger.codec import Json, canonical
from ledger.formats.chat import Entry
from ledger.tracking.mirror import Mirror


def with_call_ids(approvals: list[Entry], mirror: Mirror) -> Iterator[Json]:
    """The data of each approval whose call is found."""
    asked = [each.data for each in approvals if each.data.get("state") == "requested"]
    yield from _requests(asked, mirror)
    answers = [each.data for each in approvals if each.data.get("state") != "requested"]
    for interrupt in dict.fromkeys(answer.get("interrupt") for answer in answers):
        own = [answer for answer in answers if answer.get("interrupt") == interrupt]
        waiting = [
            call_id
            for call_id, latest in mirror.approvals.items()
            if latest["state"] == "requested" and interrupt in (None, latest.get("interrupt"))
        ]
        if len(waiting) == len(own):  # Otherwise the framework refuses the answer too.
            yield from (answer | {"call_id": call_id} for answer, call_id in zip(own, waiting, strict=True))


def _requests(asked: list[Json], mirror: Mirror) -> Iterator[Json]:
    pieces = mirror.pieces()
    latest = next((piece.response for piece in reversed(pieces) if piece.from_model), None)
    calls = [piece for piece in pieces if piece.type == "tool_call" and piece.response == latest]
    for request in asked:
        wanted = request.get("action"), canonical(request.get("arguments"))
        call = next((each for each in calls if (each.as_call["name"], each.key.content) == wanted), None)
        if call:
            calls.remove(call)
        if call_id := request.get("call_id") or (call and call.as_call["call_id"]):
            yield {"state": "requested", "call_id": call_id, "interrupt": request.get("interrupt")}
