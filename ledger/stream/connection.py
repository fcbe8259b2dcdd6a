"""One connection to NATS. It never reconnects by itself: only its user knows what was in flight."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import Any, Self, TypeVar
from urllib.parse import unquote, urlsplit

import orjson
from nats.aio.client import Client
from nats.errors import Error as NatsError
from nats.errors import NoRespondersError, NoServersError
from nats.js import JetStreamContext
from nats.js.errors import APIError, NoStreamResponseError, NotFoundError, ServiceUnavailableError

from ledger.destination import Destination
from ledger.errors import Unavailable

CONNECT_SECONDS = 2
REPLY_SECONDS = 3
LEADER_SECONDS = 12
"""A cluster that has lost a node can take this long to choose a leader for a new consumer."""
WATCH_SECONDS = 0.25
HEADER_BYTES = 1024

T = TypeVar("T")


class _Client(Client):
    async def _process_headers(self, headers: bytes) -> dict[str, str] | None:
        """The server passes on any bytes as headers, and an error here would end all reading."""
        with suppress(Exception):
            return await super()._process_headers(headers)
        return None


class _JetStream(JetStreamContext):
    async def purge_stream(
        self, name: str, seq: int | None = None, subject: str | None = None, keep: int | None = None
    ) -> bool:
        """Server 2.9 still counts what was purged by subject as used, and ends up full until a restart."""
        version = self._nc.connected_server_version
        if not subject or (version.major, version.minor) > (2, 9):
            return await super().purge_stream(name, seq, subject, keep)
        with suppress(NotFoundError):
            while first := (await self.get_msg(name, seq=1, subject=subject, next=True)).seq:
                await self.delete_msg(name, first)
        return True


class Connection:
    def __init__(self, name: str) -> None:
        self.name = name
        self.client = _Client()
        self.jetstream = _JetStream(self.client, timeout=REPLY_SECONDS)
        self._closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._error: Exception | None = None

    @classmethod
    async def open(cls, destination: Destination) -> Self:
        """Try each server once. Left to itself, nats-py would try for two minutes."""
        chance = random.SystemRandom()  # The shared generator is the agent's, which may have seeded it.
        for server in chance.sample(destination.servers, len(destination.servers)):
            connection = cls(destination.name)
            try:
                await connection._connect(server, destination)
            except Exception as error:  # nats-py lets through whatever a bad certificate or key file raises.
                cause = (connection._error or error) if isinstance(error, NoServersError) else error
                await connection.close()
            else:
                return connection
        raise Unavailable(f"cannot reach NATS at {destination.name}: {explain(cause)}") from cause

    @property
    def max_body(self) -> int:
        """The server's limit counts headers, which nats-py overlooks. Going over ends the connection."""
        return self.client.max_payload - min(HEADER_BYTES, self.client.max_payload // 4)

    @property
    def denial(self) -> Exception | None:
        """The server's last complaint, if that was about a missing permission."""
        return self._error if "permissions violation" in str(self._error).lower() else None

    async def run(self, work: Awaitable[T]) -> T:
        """Await work that uses this connection. Whatever goes wrong with NATS raises `Unavailable`."""
        task = asyncio.ensure_future(work)
        waits: list[asyncio.Future[Any]] = [task, self._closed]
        try:
            # nats-py skips its callback when the connection breaks with data still to be sent.
            while not (task.done() or self.client.is_closed):
                await asyncio.wait(waits, timeout=WATCH_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise self.client.last_error or ConnectionError("the connection was closed")
            return task.result()
        except (NatsError, OSError) as error:
            # A missing permission shows only as a timeout, and as an error that the server sent before it.
            cause = (self._error or error) if isinstance(error, TimeoutError) else error
            raise Unavailable(f"cannot use NATS at {self.name}: {explain(cause)}") from error
        finally:
            await end([task], patience=1)

    async def ask(self, topic: str, body: object = None) -> Any:
        """The JetStream API's own answer, for what nats-py does not offer."""
        reply = await self.client.request(
            f"$JS.API.{topic}", orjson.dumps(body) if body else b"", timeout=REPLY_SECONDS
        )
        answer = orjson.loads(reply.data)
        if "error" in answer:
            APIError.from_error(answer["error"])
        return answer

    async def close(self) -> None:
        with suppress(Exception):  # It may be half open, or never have been open.
            await asyncio.wait_for(self.client.close(), 0.5)

    async def _connect(self, server: str, destination: Destination) -> None:
        address = urlsplit(server)
        login: dict[str, Any] = {"token": destination.token}
        if address.password is not None:
            login = {"user": unquote(address.username or ""), "password": unquote(address.password)}
        elif address.username:
            login = {"token": unquote(address.username)}
        wants_tls = address.scheme == "tls" or destination.tls_ca or destination.tls_cert
        await self.client.connect(
            f"{address.scheme}://{address.netloc.rpartition('@')[2]}",
            name="turnledger",
            allow_reconnect=False,
            max_reconnect_attempts=1,  # To nats-py, 0 means for ever.
            reconnect_time_wait=0,
            connect_timeout=CONNECT_SECONDS,
            ping_interval=REPLY_SECONDS,
            error_cb=self._note,
            closed_cb=self._note_closed,
            tls=destination.tls() if wants_tls else None,
            user_credentials=str(destination.credentials) if destination.credentials else None,
            **login,
        )

    async def _note(self, error: Exception) -> None:
        self._error = error

    async def _note_closed(self) -> None:
        if not self._closed.done():
            self._closed.set_result(None)


async def end(tasks: Collection[asyncio.Future[Any]], patience: float = 0.05) -> None:
    """Cancel the tasks until they end: nats-py, and `wait_for` in Python 3.11, can swallow a cancellation."""
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=patience)
    for task in tasks:
        if not task.cancelled():
            task.exception()  # Or asyncio would log it as never retrieved.


def run_once(destination: Destination, work: Callable[[Connection], Awaitable[T]]) -> T:
    """Connect, do the work and disconnect. It blocks, so do not call it from a coroutine."""

    async def main() -> T:
        connection = await Connection.open(destination)
        try:
            return await connection.run(work(connection))
        finally:
            await connection.close()

    return asyncio.run(main())


def explain(error: Exception) -> str:
    if isinstance(error, APIError) and error.description:
        return error.description
    if isinstance(error, ServiceUnavailableError | NoRespondersError | NoStreamResponseError):
        return "JetStream does not answer; is it enabled (nats-server -js), and has it disk space?"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return str(error).removeprefix("nats: ") or type(error).__name__
