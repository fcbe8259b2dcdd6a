"""Notice when a request goes back: to earlier in this context, or to a context that was left."""

from collections import deque
from typing import NamedTuple

from ledger.context import path
from ledger.wrap.align import common_prefix
from ledger.wrap.change import first_undone
from ledger.wrap.mirror import Mirror
from ledger.wrap.pieces import Piece, PieceKey
from ledger.wrap.writer import Record

REMEMBERED = 8


class Branch(NamedTuple):
    seq: int
    pieces: list[Piece]


class Branches:
    def __init__(self, mirror: Mirror, record: Record) -> None:
        self._mirror, self._record = mirror, record
        self._left: deque[Branch] = deque(maxlen=REMEMBERED)

    def leave(self, old: list[Piece]) -> None:
        """Remember this context. The next request may return to it, as after a summariser's call."""
        self._left.append(Branch(self._mirror.log.last, old))

    def come_back(self, old: list[Piece], new: list[Piece]) -> bool:
        """Rewind to a context that was left, if the request continues that one and not this."""
        asked = {piece.key for piece in new}
        if _ends_within(old, asked):
            return False
        tips = [tip for tip in self._left if _ends_within(tip.pieces, asked) or _retries(tip.pieces, new)]
        best = max(reversed(tips), key=lambda tip: _overlap(tip.pieces, asked), default=None)
        if best is None or _overlap(best.pieces, asked) <= _overlap(old, asked):
            return False
        self._left.remove(best)
        self.leave(old)
        self.rewind(best.seq)
        return True

    def undo(self, old: list[Piece], new: list[Piece]) -> bool:
        """Rewind within this context, if the request asks again for a reply or rewords a prompt."""
        undone = first_undone(old, new)
        if undone is None or undone.items[0].seq <= (self._mirror.view.compaction or 0):
            return False
        self.leave(old)
        self.rewind(undone.items[0].seq - 1)
        return True

    def rewind(self, seq: int) -> None:
        """The agent took back messages, not rules or standing approvals, so those are recorded again."""
        log = self._mirror.log
        stays = {event.seq for event in path(log, seq)}
        standing = [
            event
            for event in path(log)
            if event.seq not in stays
            and (
                event.kind == "constraint"
                or (event.kind == "approval" and not event.as_approval.get("call_id"))
            )
        ]
        self._record("rewind", {"to": log.events[seq - 1].id if seq else None})
        for event in standing:
            self._record(event.type, event.data)
        self._mirror.catch_up()


def _ends_within(pieces: list[Piece], asked: set[PieceKey]) -> bool:
    return bool(pieces) and all(piece.key in asked for piece in pieces[-2:])


def _retries(pieces: list[Piece], new: list[Piece]) -> bool:
    return common_prefix(pieces, list(new)) >= max(len(new) - 1, 2)


def _overlap(pieces: list[Piece], asked: set[PieceKey]) -> int:
    return len(asked & {piece.key for piece in pieces})
