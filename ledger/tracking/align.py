"""Find which pieces of a request the context already holds, in linear time.

This is Heckel's method: a piece that occurs once on each side is the same piece, and so are equal
neighbours of a matched pair. It keeps a repeated "continue" with the reply that it led to.
"""

from collections import Counter
from collections.abc import Callable

from ledger.tracking.pieces import Piece, PieceKey

Matches = dict[int, int]
"""For a place in the request, the place in the context."""


def common_prefix(old: list[Piece], new: list[Piece]) -> int:
    """How many pieces open both. Results of one response are put in the context's order, in place."""
    for at, held in enumerate(old):
        ahead = at
        while ahead < len(new) and new[ahead].key != held.key and new[ahead].type == "tool_result":
            ahead += 1
        if ahead == len(new) or new[ahead].key != held.key or (ahead > at and held.type != "tool_result"):
            return at
        if ahead > at:
            new.insert(at, new.pop(ahead))
    return len(old)


def align(old: list[Piece], new: list[Piece]) -> Matches:
    """A matched call or result may differ in its content."""
    if slid := _slid(old, new):
        return slid
    matches = _anchors(old, new)
    _spread(matches, old, new, lambda a, b: a.key == b.key)
    if old and new and old[0].key == new[0].key and 0 not in matches and 0 not in matches.values():
        matches[0] = 0
    _spread(matches, old, new, _same_place)
    if old and (old[-1].from_model or old[-1].type == "tool_result") and len(old) - 1 not in matches.values():
        later = range(len(new) - 1, max(matches, default=-1), -1)
        if (at := next((at for at in later if new[at].key == old[-1].key), None)) is not None:
            matches[at] = len(old) - 1
            _spread(matches, old, new, _same_place)
    return matches


def _slid(old: list[Piece], new: list[Piece]) -> Matches | None:
    """A short cut for a window that slides: the request opens with the later half of the context, or more."""
    held, asked = [piece.key for piece in old], [piece.key for piece in new]
    if not asked or asked[0] not in held[1 : len(held) // 2] or held[0] == asked[0]:
        return None
    start = held.index(asked[0])
    kept = len(held) - start
    return dict(enumerate(range(start, len(held)))) if held[start:] == asked[:kept] else None


def _anchors(old: list[Piece], new: list[Piece]) -> Matches:
    held, asked = _once(old), _once(new)
    matches = {at: held[key] for key, at in asked.items() if key in held}
    # What follows the last kept reply is new, even where it repeats an earlier "yes" word for word.
    reply = max((at for at in matches if new[at].from_model), default=None)
    return {at: was for at, was in matches.items() if reply is None or at <= reply or was > matches[reply]}


def _once(pieces: list[Piece]) -> dict[PieceKey, int]:
    counts = Counter(piece.key for piece in pieces)
    return {piece.key: at for at, piece in enumerate(pieces) if counts[piece.key] == 1}


def _same_place(a: Piece, b: Piece) -> bool:
    return a.key == b.key or (a.type.startswith("tool_") and a.key[:2] == b.key[:2])


def _spread(matches: Matches, old: list[Piece], new: list[Piece], same: Callable[..., bool]) -> None:
    taken = set(matches.values())
    for step, places in ((1, range(1, len(new))), (-1, range(len(new) - 2, -1, -1))):
        for at in places:
            if at in matches or at - step not in matches:
                continue
            was = matches[at - step] + step
            if 0 <= was < len(old) and was not in taken and same(old[was], new[at]):
                matches[at] = was
                taken.add(was)
