"""Read one shard in order.

A consumer that has lost a delivery hands out later messages before it repeats that one. So a consumer is
trusted only while it counts 1, 2, 3… Otherwise a new one replaces it, which starts at the oldest
message that was not acknowledged.
"""

import asyncio
import os
from contextlib import suppress
from typing import NamedTuple, Self

import orjson
from nats.aio.msg import Msg
from nats.aio.subscription import Subscription
from nats.js.api import AckPolicy, ConsumerConfig
from nats.js.errors import NotFoundError

from ledger.errors import Unavailable
from ledger.stream.connection import LEADER_SECONDS, REPLY_SECONDS, Connection
from ledger.stream.names import OBJECT_HEADER, STREAM, subject_of

PULL_MESSAGES = 1000
PULL_SECONDS = 1
STATUS_SECONDS = 0.05
"""How long after a pull's end its status may come. NATS 2.9 sends none if a message arrives just then."""
ACK_SECONDS = 600
MAX_OBJECT_NAME = 200


class Message(NamedTuple):
    key: str
    """The same on every delivery, and different in a stream that was created anew."""
    subject: str
    body: bytes
    object: str | None
    reply: str


class Stale(Unavailable):
    """The consumer may have skipped a message."""


class Consumer:
    """It pulls by itself, because nats-py's `fetch` cannot bound bytes and waits for a batch to fill."""

    def __init__(self, connection: Connection, shard: int) -> None:
        self._connection = connection
        self._client, self._jetstream = connection.client, connection.jetstream
        self._subject = subject_of(shard)
        self._prefix = f"writer-{shard}-"
        self._name = self._prefix + os.urandom(6).hex()
        self._inbox = self._client.new_inbox()
        self._subscription: Subscription | None = None
        self._pull_bytes = self._client.max_payload + 4096
        self._pulls = self._expected = self._count = 0
        self._pull_ends = 0.0
        self._arrived: list[Message] = []
        self._received = asyncio.Event()
        self._stale: str | None = None

    async def __aenter__(self) -> Self:
        for name in (await self._connection.ask(f"CONSUMER.NAMES.{STREAM}"))["consumers"] or ():
            if name.startswith(self._prefix):
                with suppress(NotFoundError):
                    await self._jetstream.delete_consumer(STREAM, name)
        config = ConsumerConfig(
            durable_name=self._name,
            filter_subject=self._subject,
            ack_policy=AckPolicy.EXPLICIT,
            ack_wait=ACK_SECONDS,
            max_ack_pending=4 * PULL_MESSAGES,
            mem_storage=True,
        )
        await self._jetstream.add_consumer(STREAM, config, timeout=LEADER_SECONDS)
        self._subscription = await self._client.subscribe(f"{self._inbox}.*", cb=self._receive)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._subscription is not None and self._client.is_connected:
            await self._subscription.unsubscribe()

    async def fetch(self) -> list[Message]:
        """Wait for the next messages. More are on their way while the caller stores these."""
        suspicious = False
        while not self._arrived:
            if self._stale:
                raise Stale(self._stale)
            await self._pull()
            await self._wait()
            if not (self._arrived or self._expected or self._stale):
                await self._pull()
                info = await self._jetstream.consumer_info(STREAM, self._name)
                pending = bool(info.num_pending or info.num_ack_pending)
                if pending and suspicious:  # Once could be a message that came just after the pull ended.
                    self._stale = "messages are pending, but none is delivered"
                suspicious = pending
        messages, self._arrived = self._arrived, []
        await self._pull()
        return messages

    async def acknowledge(self, messages: list[Message]) -> None:
        for message in messages:
            if message.object is None:
                await self._client.publish(message.reply)
            else:  # The object is removed next, so this message must be known never to come again.
                await self._client.request(message.reply, timeout=REPLY_SECONDS)

    async def _pull(self) -> None:
        if self._expected:
            return
        self._pulls, self._expected = self._pulls + 1, PULL_MESSAGES
        self._pull_ends = asyncio.get_running_loop().time() + PULL_SECONDS
        request = {"batch": PULL_MESSAGES, "max_bytes": self._pull_bytes, "expires": PULL_SECONDS * 10**9}
        subject = f"$JS.API.CONSUMER.MSG.NEXT.{STREAM}.{self._name}"
        await self._client.publish(subject, orjson.dumps(request), f"{self._inbox}.{self._pulls}")

    async def _wait(self) -> None:
        self._received.clear()
        if self._arrived or self._stale or not self._expected:
            return
        try:
            async with asyncio.timeout_at(self._pull_ends + STATUS_SECONDS):
                await self._received.wait()
        except TimeoutError:
            self._expected = 0  # The pull was lost, or it ended without a status message.

    async def _receive(self, delivery: Msg) -> None:
        self._received.set()
        if not delivery.reply.startswith("$JS.ACK."):
            self._end_pull(delivery)
            return
        # $JS.ACK.[domain.account.]stream.consumer.deliveries.stream_seq.consumer_seq.timestamp.pending
        tokens = delivery.reply.split(".")
        sequence, count, timestamp = tokens[5:8] if len(tokens) == 9 else tokens[7:10]
        self._count, self._expected = self._count + 1, max(0, self._expected - 1)
        if int(count) != self._count:
            self._stale = "a delivery was lost"
        if not self._stale:
            object = (delivery.headers or {}).get(OBJECT_HEADER, "")[:MAX_OBJECT_NAME] or None
            key = f"nats-{timestamp}-{sequence}"
            self._arrived.append(Message(key, delivery.subject, delivery.data, object, delivery.reply))

    def _end_pull(self, status: Msg) -> None:
        if status.subject != f"{self._inbox}.{self._pulls}":
            return
        reason = (status.headers or {}).get("Description", "the consumer is gone")
        if reason == "Message Size Exceeds MaxBytes" and self._expected == PULL_MESSAGES:
            self._pull_bytes *= 2  # It was published while the server allowed larger messages.
        elif reason not in ("Request Timeout", "Batch Completed", "Message Size Exceeds MaxBytes"):
            self._stale = reason
        self._expected = 0
