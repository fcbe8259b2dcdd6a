"""Decide which shards this process writes."""

import math

from ledger.store.locks import Locks
from ledger.stream.names import SHARDS

LEASE_SECONDS = 6


class Election:
    """Each shard has a lock in the database. Every writer takes its fair share of them, and no more."""

    def __init__(self, locks: Locks) -> None:
        self._locks = locks
        self._held: list[int] = []

    def renew(self) -> set[int]:
        """The shards to write now. Call it often: it is also the sign of life that keeps the locks."""
        share = math.ceil(len(SHARDS) / max(1, self._locks.members("writers")))
        while len(self._held) > share:
            self._locks.release(f"shard-{self._held.pop()}")
        for shard in SHARDS:
            if len(self._held) < share and shard not in self._held and self._locks.acquire(f"shard-{shard}"):
                self._held.append(shard)
        return set(self._held)
