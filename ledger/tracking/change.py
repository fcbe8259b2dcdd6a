"""Say how a request differs from the context: what it kept, altered, dropped, put in and added."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise, takewhile

from ledger.tracking.align import Matches, align, common_prefix
from ledger.tracking.pieces import Piece, PieceKey

Match = tuple[Piece, Piece | None]

_SUMMARY = re.compile(r"(?is).{0,200}?(?:\bsummary\b|요약)")


@dataclass
class ContextDiff:
    head: list[Match]
    """The request up to its new end, each piece with its match in the context. One without was put in."""
    tail: list[Piece]
    """What is simply appended."""
    dropped: list[Piece]
    moved: bool = False
    incidental: bool = False
    """Whether only a reply or a one-off message was dropped, which is not forgetting."""

    @property
    def reshapes(self) -> bool:
        """Whether it takes a compaction to express."""
        return self.moved or any(held is None for _, held in self.head)

    @property
    def only_adds(self) -> bool:
        return not (self.dropped or self.reshapes or self.edits)

    def keeps_end(self, old: list[Piece]) -> bool:
        """Whether the request goes on from where the context ends, so that it cannot be going back."""
        if self.only_adds:
            return True
        ends = self.head[-2:]
        return (
            len(old) > 2
            and [(p.key, held) for p, held in ends] == [(held.key, held) for held in old[-2:]]
            and old[-1].from_model
        )

    @property
    def edits(self) -> list[tuple[Piece, Piece]]:
        return [(piece, held) for piece, held in self.head if held and held.key != piece.key]


def compare(old: list[Piece], new: list[Piece]) -> ContextDiff:
    new = list(new)
    shared = common_prefix(old, new)
    matches = {at: at for at in range(shared)} if shared == len(old) else align(old, new)
    _match_altered(matches, old, new)
    end = max([*matches, *(at for at, piece in enumerate(new) if piece.summary)], default=-1) + 1
    _match_moved(matches, old, new[:end])
    kept = set(matches.values())
    dropped = [at for at in range(len(old)) if at not in kept]
    incidental = _incidental(old, dropped)
    if not incidental and len(old) - 1 not in kept and len(matches) == end:
        end += _summary_length(old, new[end:])
    return ContextDiff(
        [(piece, old[matches[at]] if at in matches else None) for at, piece in enumerate(new[:end])],
        new[end:],
        [old[at] for at in dropped],
        any(matches[a] > matches[b] for a, b in pairwise(sorted(matches))),
        incidental,
    )


def first_undone(old: list[Piece], new: list[Piece]) -> Piece | None:
    """Where the request goes back to, if it asks again for a reply or rewords a prompt."""
    new = list(new)
    shared = common_prefix(old, new)
    if shared == len(old):
        return None
    undone, tail = old[shared], new[shared:]
    if not any(piece.from_model for piece in old):
        return None if any(piece.summary for piece in tail) else undone
    if shared == 0:
        return None
    after_reply = old[shared - 1].from_model or old[shared - 1].type == "tool_result"
    reworded = len(tail) == 1 and after_reply and undone.from_user and tail[0].from_user
    return (
        undone if not tail or (reworded and not is_summary(tail[0]) and tail[0].key != old[-1].key) else None
    )


def _match_altered(matches: Matches, old: list[Piece], new: list[Piece]) -> None:
    """Match the messages in a gap that kept its shape, and a last reply that came back altered."""
    taken = set(matches.values())
    for (at, was), (next_at, next_was) in pairwise(
        [(-1, -1), *sorted(matches.items()), (len(new), len(old))]
    ):
        size, room, last = next_was - was - 1, next_at - at - 1, next_at == len(new)
        if size <= 0 or size > room or (size < room and not last):
            continue
        pairs = list(zip(range(at + 1, at + 1 + size), range(was + 1, next_was), strict=True))
        if last and not (matches and all(old[b].from_model for _, b in pairs)):
            continue
        if all(b not in taken and _could_be_altered(old[b], new[a]) for a, b in pairs):
            matches.update(pairs)
            taken.update(b for _, b in pairs)


def _could_be_altered(held: Piece, piece: Piece) -> bool:
    return held.key == piece.key or (held.key[:2] == piece.key[:2] and not _replaces(held, piece))


def _replaces(held: Piece, piece: Piece) -> bool:
    return piece.summary or (is_summary(piece) and piece.key.content not in held.key.content)


def _match_moved(matches: Matches, old: list[Piece], head: list[Piece]) -> None:
    """Match the messages that were kept without their neighbours."""
    taken = set(matches.values())
    free: dict[PieceKey, list[int]] = defaultdict(list)
    for was, held in enumerate(old):
        if was not in taken and held.type == "message" and not held.from_model:
            free[held.key].append(was)
    for at in reversed(range(len(head))):
        if at not in matches and free.get(head[at].key):
            matches[at] = free[head[at].key].pop()


def _incidental(old: list[Piece], dropped: list[int]) -> bool:
    """Whether all that was dropped is the last reply, or messages from just before it."""
    start = len(old)
    while start and not old[start - 1].from_model:
        start -= 1
    end = start
    while start and old[start - 1].from_model:
        start -= 1
    reply = range(start, end)
    while start > 1 and old[start - 1].type == "message" and not old[start - 1].from_model:
        start -= 1
    gone = [at for at in dropped if not old[at].restates]
    if all(at in reply for at in gone):
        return True
    return all(at >= start and old[at].type == "message" and not old[at].from_model for at in gone) and (
        0 not in gone
    )


def _summary_length(old: list[Piece], tail: list[Piece]) -> int:
    """How many of the new messages are the summary, where no kept message separates it from the prompt."""
    said = list(takewhile(lambda piece: piece.type == "message", tail))
    if len(said) < len(tail) or not said or not said[-1].from_user:
        return len(list(takewhile(lambda piece: not piece.from_model, said)))
    # After a finished turn the agent needs a prompt, so the last message is the person's.
    mid_turn = old[-1].type != "message" or not old[-1].from_model
    return len(said) if is_summary(said[-1]) or (mid_turn and len(said) == 1) else len(said) - 1


def is_summary(piece: Piece) -> bool:
    return piece.summary or (piece.type == "message" and calls_itself_a_summary(piece.key.content))


def calls_itself_a_summary(text: str) -> bool:
    return bool(_SUMMARY.match(text))
