"""Notice when a request goes back: to earlier in this context, or to a context that was left."""

from ledger.context import path
from ledger.tracking.align import common_prefix
from ledger.tracking.change import first_undone
from ledger.tracking.mirror import Mirror
from ledger.tracking.pieces import Piece, PieceKey
from ledger.tracking.writer import Record

REMEMBERED = 8


class Branches:
    def __init__(self, mirror: Mirror, record: Record) -> None:
        self._mirror, self._record = mirror, record
        self._left: dict[int, list[Piece]] = {}

    def leave(self, old: list[Piece]) -> None:
        """Call it before a compaction or a rewind. It saves rebuilding this context when `left` needs it."""
        self._left = dict([*self._left.items()][1 - REMEMBERED :]) | {self._mirror.log.last: old}

    def left(self) -> dict[int, list[Piece]]:
        """The latest contexts that were left, by seq. A request may return to one, as after a side call."""
        recent = self._mirror.left[-REMEMBERED:]
        self._left = {seq: self._left.get(seq) or self._mirror.pieces_at(seq) for seq in recent}
        return self._left

    def come_back(self, old: list[Piece], new: list[Piece]) -> bool:
        """Rewind to a context that was left, if the request continues that one and not this."""
        asked = {piece.key for piece in new}
        if _ends_within(old, asked):
            return False
        fitting = {
            seq: _overlap(pieces, asked)
            for seq, pieces in reversed(self.left().items())
            if _ends_within(pieces, asked) or _retries(pieces, new)
        }
        best = max(fitting, key=fitting.__getitem__, default=None)
        if best is None or fitting[best] <= _overlap(old, asked):
            return False
        self.rewind(best)
        return True

    def undo(self, old: list[Piece], new: list[Piece]) -> bool:
        """Rewind within this context, if the request asks again for a reply or rewords a prompt."""
        undone = first_undone(old, new)
        if undone is None or undone.items[0].seq <= (self._mirror.view.compaction or 0):
            return False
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
        self.leave(self._mirror.pieces())
        self._record("rewind", {"to": log.events[seq - 1].id if seq else None})
        for event in standing:
            self._record(event.type, event.data)


def _ends_within(pieces: list[Piece], asked: set[PieceKey]) -> bool:
    return bool(pieces) and all(piece.key in asked for piece in pieces[-2:])


def _retries(pieces: list[Piece], new: list[Piece]) -> bool:
    return common_prefix(pieces, list(new)) >= max(len(new) - 1, 2)


def _overlap(pieces: list[Piece], asked: set[PieceKey]) -> int:
    return len(asked & {piece.key for piece in pieces})
