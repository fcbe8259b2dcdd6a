"""The events that a destination does not have yet: the older ones in the spool, the newer ones in memory."""

import logging
import threading
from collections import deque

from ledger.delivery.drops import DropLog
from ledger.delivery.journal import JOURNAL, Journal, journal_stem
from ledger.delivery.spool import Spool, file_name, ledger_of
from ledger.delivery.transport import Line

JOURNAL_SLACK_BYTES = 1024 * 1024

logger = logging.getLogger("turnledger")


class Unsent:
    """Events have positions 0, 1, 2… in the order of `add`, and stay in memory until sent or spooled."""

    def __init__(self, spool: Spool, drops: DropLog, ledger: str | None) -> None:
        self.spool = spool
        self.ledger = ledger
        """The one that earlier events reached. These are for no other."""
        self._journal: Journal | None = None
        self._drops = drops
        self._lines: deque[Line] = deque()
        self._adding = threading.RLock()
        # Held while events move to the spool, so that `peek` never sees newer ones before those are there.
        self._moving = threading.RLock()
        self._cannot_journal = False
        self.start = 0
        """The position of the oldest event in memory."""
        self.end = 0
        self.bytes = 0

    def add(self, line: Line, *, journaled: bool = False) -> None:
        with self._adding:
            self._lines.append(line)
            self.end += 1
            self.bytes += len(line[1])
            if journaled and not self._cannot_journal:
                self._write_journal(line[1])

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
            if self._journal and ledger_of(self._journal.path) != self.ledger:
                self._write_journal(None)  # It was begun before the ledger had answered.
            elif self._journal and not self._lines:
                self._journal.clear()
            elif self._journal and self._journal.size > 2 * self.bytes + JOURNAL_SLACK_BYTES:
                self._write_journal(None)

    def spill(self, *, must: bool = False) -> None:
        """Move everything in memory to the spool, and drop what goes past its bound.

        If the spool cannot be written, the events stay in memory unless they `must` leave it.
        """
        with self._moving:
            events, start = [line for _, line in self.in_memory()], self.start
            if not events:
                return
            try:
                for done, left_out in self.spool.add(events, self.ledger):
                    for line in left_out:
                        self._drops.add_line(line, f"the spool {self.spool.folder} is full")
                    self.forget(self.start + done)
                return
            except OSError as error:
                if not must:
                    return
                reason = f"cannot write to the spool {self.spool.folder}: {error.strerror or error}"
            for line in events[self.start - start :]:
                self._drops.add_line(line, reason)
            self.forget(start + len(events))

    def close_journal(self) -> None:
        with self._adding:
            if self._journal and not self._lines:
                self._journal.remove()
                self._journal = None

    def _write_journal(self, event: bytes | None) -> None:
        """Add the event or, without one, start a new journal of all that is in memory."""
        old = self._journal
        try:
            if old and event:
                old.add(event)
                return
            self.spool.create()
            name = file_name(journal_stem(), self.ledger, JOURNAL)
            self._journal = Journal(self.spool.folder / name, [line for _, line in self.in_memory()])
        except OSError as error:
            logger.warning(
                "cannot write to %s (%s), so end this process with `close()`", self.spool.folder, error
            )
            self._journal, self._cannot_journal = None, True
        if old:
            old.remove()
