"""How far the ledger is behind the stream."""

from typing import NamedTuple

from nats.js.errors import NotFoundError

from ledger.delivery.destination import Destination
from ledger.stream.connection import Connection, run_once
from ledger.stream.names import STREAM
from ledger.stream.objects import age_of

UNSAFE = f"the stream {STREAM} can lose events; it needs work-queue retention, discard new and no max age"


class StreamStatus(NamedTuple):
    version: str
    messages: int = 0
    bytes: int = 0
    oldest_seconds: float = 0
    replicas: int = 0
    warning: str | None = None


def stream_status(destination: Destination) -> StreamStatus:
    """Raises `Unavailable` when NATS or its JetStream does not answer."""
    return run_once(destination, _read)


async def _read(connection: Connection) -> StreamStatus:
    server = connection.client.connected_server_version
    version = f"{server.major}.{server.minor}.{server.patch}"
    try:
        info = await connection.ask(f"STREAM.INFO.{STREAM}")
    except NotFoundError:
        return StreamStatus(version)
    config, state = info["config"], info["state"]
    is_safe = (config["retention"], config["discard"], config["max_age"]) == ("workqueue", "new", 0)
    oldest = age_of(state["first_ts"]) if state["messages"] else 0
    return StreamStatus(
        version,
        state["messages"],
        state["bytes"],
        oldest,
        config["num_replicas"],
        None if is_safe else UNSAFE,
    )
