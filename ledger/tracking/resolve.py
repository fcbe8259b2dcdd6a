"""A request as its model read it, where that is not simply the messages that were sent."""

from dataclasses import replace
from itertools import takewhile

from ledger.context.render import MAX_JOINED, joined_count
from ledger.events import is_parts
from ledger.tracking.align import common_prefix
from ledger.tracking.change import compare
from ledger.tracking.mirror import Mirror
from ledger.tracking.pieces import Piece, key_of
from ledger.tracking.request import SentRequest

EARLIER_TURNS = "the turns that the provider stores, from before recording began"
EARLIER_PART = "the start of the request, which went with an earlier call that never arrived"


def resolved(request: SentRequest, mirror: Mirror) -> tuple[SentRequest, int]:
    """The whole request, and how many of its first pieces were sent as one message."""
    earlier, missing = _earlier(request, mirror)
    if request.unless_configured and not {"system", "tools"} & mirror.view.config.keys():
        missing = [*missing, request.unless_configured]
    pieces, config = [*earlier, *request.pieces], request.config
    if mirror.served:  # The client goes on sending what came before such a summary.
        pieces = pieces[max((at for at, p in enumerate(pieces) if p.key in mirror.served), default=0) :]
    pieces = unexpired(pieces)
    old = mirror.pieces()
    if old and config.get("system") and old[0].data == {"role": "system", "content": config["system"]}:
        # It was recorded by hand as a message, so it stays one.
        pieces, config = (
            [old[0], *(p for p in pieces if p.data is not old[0].data)],
            config | {"system": None},
        )
    pieces, joined = _split_summary(pieces, old, mirror)
    if request.truncated:
        pieces = _completed(pieces, old)
    return replace(request, pieces=pieces, missing=missing, config=config), joined


def unexpired(pieces: list[Piece]) -> list[Piece]:
    if not any("clear_at" in piece.data for piece in pieces):
        return pieces
    inputs = (at for at, piece in enumerate(pieces) if piece.from_user or piece.type == "tool_result")
    latest = max(inputs, default=0)
    return [piece for at, piece in enumerate(pieces) if at > latest or not piece.expires]


def _earlier(request: SentRequest, mirror: Mirror) -> tuple[list[Piece], list[str]]:
    """What comes before the request's own pieces, and all that the context is known to lack."""
    inherited = mirror.view.setting("missing") or ()
    if request.extends:
        seq = mirror.call_ends.get(request.extends)
        earlier = _before(request.pieces, mirror.pieces()) if seq is None else mirror.pieces_at(seq)
        lacks = [EARLIER_PART] if seq is None or EARLIER_PART in inherited else []
        return [piece for piece in earlier if not piece.restates], [*request.missing, *lacks]
    if request.follows is None:
        return [], request.missing
    if request.follows and request.follows not in mirror.responses:
        return [], sorted({*request.missing, EARLIER_TURNS})
    earlier = _through(request.follows, mirror)
    return earlier, sorted({*request.missing, *(inherited if earlier else ())})


def _before(sent: list[Piece], context: list[Piece]) -> list[Piece]:
    """The context up to where the sent pieces begin, which is usually the latest reply."""
    return list(takewhile(lambda piece: not sent or piece.key != sent[0].key, context))


def _through(response_id: str, mirror: Mirror) -> list[Piece]:
    """The context up to the end of a response, or of the latest one."""
    event = mirror.responses.get(response_id)
    seq = event.seq if event else mirror.log.last
    pieces = mirror.pieces() if event is None or event.id in mirror.view.items else mirror.pieces_at(seq)
    while pieces and not (pieces[-1].from_model and pieces[-1].items[-1].seq <= seq):
        pieces.pop()
    return pieces


def _split_summary(pieces: list[Piece], old: list[Piece], mirror: Mirror) -> tuple[list[Piece], int]:
    """Some clients merge neighbouring user messages, so that a summary and a prompt are parts of one."""
    at = next((at for at, piece in enumerate(pieces) if piece.from_user or piece.from_model), None)
    if at is None or not old or not pieces[at].from_user:
        return pieces, 0
    if pieces[at].items:  # It comes from the context, where it is apart already.
        return pieces, joined_count(mirror.view)
    parts = _messages_in(pieces[at])
    if not 1 < len(parts) <= MAX_JOINED or any(held.key == pieces[at].key for held in old):
        return pieces, 0
    split = [*pieces[:at], *parts, *pieces[at + 1 :]]
    goes_on = joined_count(mirror.view) == len(parts) and common_prefix(old, list(split)) >= at + len(parts)
    return (split, len(parts)) if goes_on or compare(old, split).reshapes else (pieces, 0)


def _messages_in(piece: Piece) -> list[Piece]:
    """One for each text part, with the images and files that follow it."""
    content = piece.as_message["content"]
    groups: list[list[dict[str, object]]] = []
    for part in content if isinstance(content, list) and is_parts(content) else ():
        if not groups or part["type"] == "text":
            groups.append([])
        groups[-1].append(dict(part))
    bodies = (group[0].get("text", group) if len(group) == 1 else group for group in groups)
    messages = (piece.data | {"content": body} for body in bodies)
    return [replace(piece, key=key_of("message", data), data=data) for data in messages]


def _completed(pieces: list[Piece], old: list[Piece]) -> list[Piece]:
    """The context, and what a truncated request adds to it. Its last piece may be cut short."""
    if len(pieces) <= len(old) and common_prefix(old[: len(pieces)], list(pieces)) >= max(len(pieces) - 1, 1):
        return old
    change = compare(old, pieces)
    return pieces if change.reshapes or (pieces and not change.head) else [*old, *change.tail]
