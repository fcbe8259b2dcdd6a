"""Move messages from the stream into the ledger: commit, then acknowledge.

Order does not rest on the election. Whoever reads a shard stores its messages from the oldest on, and the
ledger skips the ids that it has, so two writers that overlap for a moment only repeat each other.
"""

import asyncio
import logging
import math
import threading
import time
from collections import deque
from contextlib import suppress
from itertools import repeat

from nats.errors import Error as NatsError

from ledger.destination import Destination
from ledger.errors import BadInput
from ledger.store import Store
from ledger.store.locks import Locks
from ledger.stream.connection import Connection, end, explain, run_once
from ledger.stream.consumer import Consumer, Message, Stale
from ledger.stream.intake import refuse_object, store_messages
from ledger.stream.names import SHARDS
from ledger.stream.objects import read_object, remove_object, remove_orphans
from ledger.stream.owner import claim

LEASE_SECONDS = 6
COMMIT_BYTES = 4 * 1024 * 1024
COMMITTERS = 2
"""One checks its events while the other waits for the database. A shard is with one at a time."""
LINGER_SECONDS = 0.1
LINGER_RATE, LINGER_BYTES = 300, 256 * 1024
"""Above so many messages a second, a commit of fewer bytes waits for more. Below, latency comes first."""
ELECTION_SECONDS = 0.25
RETRY_SECONDS = 0.25
SWEEP_SECONDS = 30
QUIET_FAILURES, QUIET_SECONDS = 3, 30

logger = logging.getLogger("turnledger")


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


def write(store: Store, destination: Destination, stop: threading.Event) -> None:
    """Write until `stop` is set. If NATS or the database fails, this raises `Unavailable`: call it again."""
    with Locks(store.database, LEASE_SECONDS) as locks:
        run_once(destination, lambda connection: _Writer(store, connection).run(Election(locks), stop))


class _Writer:
    def __init__(self, store: Store, connection: Connection) -> None:
        self._store, self._identity = store, store.identity
        self._connection = connection
        self._waiting: deque[tuple[list[Message], asyncio.Event]] = deque()
        self._work = asyncio.Event()
        self._quiet_until = self._linger_until = 0.0
        self._arrivals: deque[float] = deque(maxlen=LINGER_RATE // 4)
        self._one_object = asyncio.Lock()  # Sixteen at once could be a gigabyte.

    async def run(self, election: Election, stop: threading.Event) -> None:
        await claim(self._connection, self._identity)
        helpers = [asyncio.create_task(self._commit()) for _ in range(COMMITTERS)]
        helpers.append(asyncio.create_task(self._sweep()))
        shards: dict[int, asyncio.Task[None]] = {}
        try:
            while not stop.is_set():
                held = await asyncio.to_thread(election.renew)
                if held != shards.keys():
                    logger.info("writing %d of the stream's shards", len(held))
                await end([shards.pop(shard) for shard in shards.keys() - held])
                for shard in held - shards.keys():
                    shards[shard] = asyncio.create_task(self._follow(shard))
                tasks = [*helpers, *shards.values()]
                ended, _ = await asyncio.wait(tasks, timeout=ELECTION_SECONDS, return_when="FIRST_COMPLETED")
                for task in ended:
                    task.result()
        finally:
            await end([*helpers, *shards.values()])

    async def _follow(self, shard: int) -> None:
        """Store a shard's messages, with a new consumer after each failure. Other shards go on meanwhile."""
        failures = 0
        while True:
            try:
                if failures:
                    await asyncio.sleep(RETRY_SECONDS)
                    await claim(self._connection, self._identity)
                async with Consumer(self._connection, shard) as consumer:
                    while True:
                        await self._take(consumer, await consumer.fetch())
                        failures = 0
            except (Stale, NatsError, TimeoutError) as error:
                failures += 1
                if failures >= QUIET_FAILURES and time.monotonic() >= self._quiet_until:
                    logger.warning("the writer keeps trying shard %d: %s", shard, explain(error))
                    self._quiet_until = time.monotonic() + QUIET_SECONDS

    async def _take(self, consumer: Consumer, messages: list[Message]) -> None:
        start = 0
        for index, message in enumerate(messages):
            if message.object is not None:
                await self._store_all(consumer, messages[start:index])
                await self._store_object(consumer, message, message.object)
                start = index + 1
        await self._store_all(consumer, messages[start:])

    async def _store_all(self, consumer: Consumer, messages: list[Message]) -> None:
        if messages:
            committed = asyncio.Event()
            self._waiting.append((messages, committed))
            self._arrivals.extend(repeat(time.monotonic(), len(messages)))
            self._work.set()
            await committed.wait()
            await consumer.acknowledge(messages)

    async def _store_object(self, consumer: Consumer, message: Message, name: str) -> None:
        async with self._one_object:
            try:
                body = await read_object(self._connection.jetstream, name)
            except BadInput as error:
                await asyncio.to_thread(refuse_object, self._store, message, str(error))
                await consumer.acknowledge([message])
            else:
                await self._store_all(consumer, [message._replace(body=body)])
            await remove_object(self._connection.jetstream, name)

    async def _commit(self) -> None:
        """One transaction takes what all shards have waiting, so that they share its sync."""
        while True:
            await self._work.wait()
            self._work.clear()
            while self._waiting:
                self._linger()
                await self._commit_some()

    def _linger(self) -> None:
        """It blocks the loop on purpose, so that one read takes all that came meanwhile from the socket."""
        is_busy = len(self._arrivals) == self._arrivals.maxlen and time.monotonic() - self._arrivals[0] < 0.25
        if (
            is_busy
            and sum(len(each.body) for messages, _ in self._waiting for each in messages) < LINGER_BYTES
        ):
            time.sleep(max(0, self._linger_until - time.monotonic()))
            self._linger_until = time.monotonic() + LINGER_SECONDS

    async def _commit_some(self) -> None:
        batch: list[Message] = []
        waiters, size = [], 0
        while self._waiting and size < COMMIT_BYTES:
            messages, committed = self._waiting.popleft()
            batch += messages
            waiters.append(committed)
            size += sum(len(message.body) for message in messages)
        await asyncio.to_thread(store_messages, self._store, batch)
        for committed in waiters:
            committed.set()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            with suppress(NatsError):
                await remove_orphans(self._connection.jetstream)
