"""The events that a destination does not have yet: the older ones in the spool, the newer ones in memory."""

import threading
from collections import deque

from ledger.delivery.drops import DropLog
from ledger.delivery.spool import Spool
from ledger.delivery.transport import Line


class Unsent:
    """Events have positions 0, 1, 2… in the order of `add`, and stay in memory until sent or spooled."""

    def __init__(self, spool: Spool, drops: DropLog) -> None:
        self.spool = spool
        self._drops = drops
        self._lines: deque[Line] = deque()
        self._adding = threading.RLock()
        # Held while events move to the spool, so that `peek` never sees newer ones before those are there.
        self._moving = threading.RLock()
        self.start = 0
        """The position of the oldest event in memory."""
        self.end = 0
        self.bytes = 0

    def __bool__(self) -> bool:
        return self.start < self.end

    def add(self, line: Line) -> None:
        with self._adding:
            self._lines.append(line)
            self.end += 1
            self.bytes += len(line[1])

    def peek(self, limit: float) -> tuple[list[Line], int]:
        """The oldest lines in memory, to about `limit` bytes, and the position after them."""
        with self._moving:
            lines, start = self.in_memory(), self.start
        for count, (_, line) in enumerate(lines, 1):
            if (limit := limit - len(line)) <= 0:
                return lines[:count], start + count
        return lines, start + len(lines)

    def in_memory(self) -> list[Line]:
        return list(self._lines)

    def forget(self, position: int) -> None:
        """Let go of the events before `position`."""
        with self._moving, self._adding:
            while self.start < position:
                self.bytes -= len(self._lines.popleft()[1])
                self.start += 1

    def spill(self, *, must: bool = False) -> None:
        """Move everything in memory to the spool, and drop what goes past its bound.

        If the spool cannot be written, the events stay in memory unless they `must` leave it.
        """
        with self._moving:
            events, start = [line for _, line in self.in_memory()], self.start
            if not events:
                return
            reason = f"the spool {self.spool.folder} is full"
            try:
                for written in self.spool.add(events):
                    self.forget(self.start + written)
            except OSError as error:
                if not must:
                    return
                reason = f"cannot write to the spool {self.spool.folder}: {error.strerror or error}"
            for line in events[self.start - start :]:
                self._drops.add_line(line, reason)
            self.forget(start + len(events))
