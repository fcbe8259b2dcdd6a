"""Whether a context, as the ledger will rebuild it, reads as the pieces that it was made from."""

from ledger.context.render import render
from ledger.tracking.mirror import Mirror
from ledger.tracking.pieces import Piece
from ledger.tracking.request import read_messages


def is_rebuilt_exactly(mirror: Mirror) -> bool:
    if mirror.view.missing or mirror.view.setting("missing"):
        return False
    return (not mirror.has_erased and is_regular(mirror)) or survives_rendering(mirror)


def survives_rendering(mirror: Mirror) -> bool:
    context = render(mirror.view, join=False)
    rebuilt = read_messages(context.messages, lift_system=bool(mirror.view.setting("system")))
    return not context.missing and [p.key for p in rebuilt.pieces] == [p.key for p in mirror.pieces()]


def is_regular(mirror: Mirror) -> bool:
    """Whether rendering has nothing to join, move or fill in. That is usual, and much quicker to see.

    Each response is then one message and its calls, followed at once by their results, and all is plain text.
    """
    seen, unanswered = set[object](), set[int]()
    latest: Piece | None = None
    for piece in mirror.pieces():
        type, seq = piece.key.type, piece.items[-1].event.seq
        goes_on = (
            latest is not None and latest.key.type != "tool_result" and latest.response == piece.response
        )
        if type == "tool_result":
            in_order = latest is not None and (latest.from_model or latest.items[-1].event.seq < seq)
            if not (in_order and (call := mirror.answers.get(seq)) is not None and call in unanswered):
                return False
            unanswered.remove(call)
        elif type == "opaque" or len(piece.items) > 1:
            return False
        elif not (type == "tool_call" and goes_on):
            if unanswered or piece.response in seen:
                return False
            if piece.response is not None:
                seen.add(piece.response)
        if type == "tool_call":
            unanswered.add(seq)
        if not (
            isinstance(piece.data.get("arguments"), dict)
            if type == "tool_call"
            else piece.key.content is piece.data["content"] != ""
        ):
            return False
        latest = piece
    return not (unanswered or mirror.trailing_reasoning)
