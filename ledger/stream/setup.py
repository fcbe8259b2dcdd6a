"""Create the stream and report its state. One that exists is left as its operator made it."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from nats.js import JetStreamContext
from nats.js.api import DiscardPolicy, RetentionPolicy, StorageType, StreamConfig, StreamInfo
from nats.js.errors import APIError, NotFoundError

from ledger.destination import Destination
from ledger.stream.connection import Connection, run_once
from ledger.stream.names import OBJECTS, SHARDS, STREAM, subject_of
from ledger.stream.status import StreamStatus

UNSAFE = f"the stream {STREAM} can lose events; it needs work-queue retention, discard new and no max age"
REPLICAS = 3
NAME_IN_USE = 10058
NOT_CLUSTERED = 10074


async def ensure_stream(jetstream: JetStreamContext, description: str | None = None) -> StreamInfo:
    config = StreamConfig(
        name=STREAM,
        description=description,
        subjects=[subject_of(shard) for shard in SHARDS],
        retention=RetentionPolicy.WORK_QUEUE,  # The stream is the cursor: a message goes once it is stored.
        discard=DiscardPolicy.NEW,  # By default, a full stream would drop its oldest messages in silence.
        storage=StorageType.FILE,
    )
    return await ensure(jetstream, config)


async def ensure(jetstream: JetStreamContext, config: StreamConfig) -> StreamInfo:
    """The stream of that name. A new one gets three replicas on a cluster."""
    try:
        return await jetstream.stream_info(config.name or "")
    except NotFoundError:
        return await _create(jetstream, replace(config, num_replicas=REPLICAS))


async def _create(jetstream: JetStreamContext, config: StreamConfig) -> StreamInfo:
    try:
        return await jetstream.add_stream(config)
    except APIError as error:
        if error.err_code == NOT_CLUSTERED:
            return await _create(jetstream, replace(config, num_replicas=1))
        if error.err_code == NAME_IN_USE:  # Another process was quicker.
            return await jetstream.stream_info(config.name or "")
        raise


def stream_status(destination: Destination) -> StreamStatus:
    """Raises `Unavailable` when NATS or its JetStream does not answer."""
    return run_once(destination, _read_status)


async def _read_status(connection: Connection) -> StreamStatus:
    server = connection.client.connected_server_version
    version = f"{server.major}.{server.minor}.{server.patch}"
    try:
        info = await connection.ask(f"STREAM.INFO.{STREAM}")
    except NotFoundError:
        return StreamStatus(version=version)
    objects = 0
    with suppress(NotFoundError):
        objects = (await connection.ask(f"STREAM.INFO.{OBJECTS}"))["state"]["messages"]
    config, state = info["config"], info["state"]
    is_safe = (config["retention"], config["discard"], config["max_age"]) == ("workqueue", "new", 0)
    return StreamStatus(
        version=version,
        messages=state["messages"],
        bytes=state["bytes"],
        oldest_seconds=age_of(state["first_ts"]) if state["messages"] else 0,
        replicas=config["num_replicas"],
        warning=None if is_safe else UNSAFE,
        objects=objects,
    )


def age_of(moment: datetime | str | None) -> float:
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment)
    return max(0, (datetime.now(UTC) - moment).total_seconds()) if moment else 0
