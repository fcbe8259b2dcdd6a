"""Deliver to the JetStream stream."""

import asyncio
import socket
from collections import defaultdict
from typing import Any

from nats.js.errors import APIError

from ledger.delivery.transport import Line, Refuse, as_array, batches, check_ledger
from ledger.destination import Destination
from ledger.errors import Unavailable
from ledger.stream.connection import Connection, end, explain
from ledger.stream.names import OBJECT_HEADER, owner_in, subject_of
from ledger.stream.objects import put_object, waiting_bytes
from ledger.stream.setup import ensure_stream

MESSAGE_BYTES = 512 * 1024
LABEL_BYTES = 2048


class _Loop(asyncio.SelectorEventLoop):
    async def getaddrinfo(self, host: Any, port: Any, **options: Any) -> Any:
        """Look up in this thread: asyncio's pool of threads takes no work once the interpreter is exiting."""
        return socket.getaddrinfo(host, port, **options)


class NatsTransport:
    """It sets no `Nats-Msg-Id`, which could drop a different message. The ledger knows an event by its id."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._runner: asyncio.Runner | None = None
        self._connection: Connection | None = None
        self._batch_bytes = self._body_bytes = 0
        self._found: str | None = None
        self._acknowledged: set[bytes] = set()
        """What got through in sends that failed as a whole. Repeating it would fill a nearly full stream."""

    def send(self, lines: list[Line], refuse: Refuse, ledger: str | None = None) -> str | None:
        was_open = self._connection is not None
        self._runner = self._runner or asyncio.Runner(loop_factory=_Loop)
        try:
            self._runner.get_loop().run_until_complete(self._send(lines, refuse, ledger))
        except Unavailable as error:
            self.close()
            if not was_open or isinstance(error.__cause__, TimeoutError):
                raise
            return self.send(lines, refuse, ledger)  # The server may have restarted since the last time.
        return self._found

    def close(self) -> None:
        if self._runner is not None:
            loop = self._runner.get_loop()
            if self._connection is not None:
                loop.run_until_complete(self._connection.close())
            loop.run_until_complete(end(asyncio.all_tasks(loop)))
            self._runner.close()
        self._runner = self._connection = None

    async def _send(self, lines: list[Line], refuse: Refuse, ledger: str | None) -> None:
        if self._connection is None:
            self._connection = await Connection.open(self._destination)
            await self._connection.run(self._prepare(self._connection))
        check_ledger(self._destination.name, self._found, ledger)
        shards = defaultdict(list)
        for shard, line in lines:
            if not (self._acknowledged and line in self._acknowledged):
                shards[shard].append(line)
        done: list[bytes] = []
        try:
            await self._connection.run(self._publish_all(self._connection, shards, done, refuse))
        except Unavailable:
            self._acknowledged.update(done)
            raise
        if self._acknowledged:
            self._acknowledged.difference_update(line for _, line in lines)

    async def _prepare(self, connection: Connection) -> None:
        config = (await ensure_stream(connection.jetstream)).config
        self._found = owner[0] if (owner := owner_in(config.description)) else None
        limits = (connection.max_body, config.max_msg_size, (config.max_bytes or 0) // 2)
        self._body_bytes = min(limit for limit in limits if limit and limit > 0)
        self._batch_bytes = min(self._body_bytes, MESSAGE_BYTES)

    async def _publish_all(
        self, connection: Connection, shards: dict[int, list[bytes]], done: list[bytes], refuse: Refuse
    ) -> None:
        work = [
            self._publish(connection, subject_of(shard), events, done, refuse)
            for shard, events in shards.items()
        ]
        if len(work) == 1:
            await work[0]  # The usual case, spared the cost of a task.
            return
        # The other shards finish even if one fails, so that what they got through is known.
        for error in await asyncio.gather(*work, return_exceptions=True):
            if error is not None:
                raise error

    async def _publish(
        self, connection: Connection, subject: str, events: list[bytes], done: list[bytes], refuse: Refuse
    ) -> None:
        """One message at a time: a full stream can refuse one message and accept the next."""
        for batch in batches(events, self._batch_bytes):
            body = as_array(batch)
            if len(body) > self._body_bytes:
                await _publish_large(connection, subject, batch[0], refuse)
            else:
                await connection.jetstream.publish(subject, body)
            done += batch


async def _publish_large(connection: Connection, subject: str, event: bytes, refuse: Refuse) -> None:
    """An event is refused if it fails twice although NATS takes a small message and holds little else."""
    for is_last_try in (False, True):
        try:
            name = await put_object(connection, as_array([event]))
        except (APIError, TimeoutError) as error:
            cause = error if isinstance(error, APIError) else connection.denial
            if cause is None or await waiting_bytes(connection.jetstream) > len(event) / 4:
                raise
            await connection.jetstream.publish(subject, b"[]")
            if is_last_try:
                refuse(
                    event, f"NATS at {connection.name} cannot hold its {len(event):,} bytes: {explain(cause)}"
                )
        else:
            await connection.jetstream.publish(subject, _label(event), headers={OBJECT_HEADER: name})
            return


def _label(event: bytes) -> bytes:
    """The event's session and id, which a producer writes first."""
    return event[:LABEL_BYTES].partition(b',"type":')[0] + b"}"
