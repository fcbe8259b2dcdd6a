"""Create the stream. One that exists is left as its operator made it."""

from dataclasses import replace

from nats.js import JetStreamContext
from nats.js.api import DiscardPolicy, RetentionPolicy, StorageType, StreamConfig, StreamInfo
from nats.js.errors import APIError, NotFoundError

from ledger.delivery.destination import Destination
from ledger.stream.connection import run_once
from ledger.stream.names import SHARDS, STREAM, subject_of

REPLICAS = 3
NAME_IN_USE = 10058
NOT_CLUSTERED = 10074


def create_stream(destination: Destination) -> StreamInfo:
    return run_once(destination, lambda connection: ensure_stream(connection.jetstream))


async def ensure_stream(jetstream: JetStreamContext) -> StreamInfo:
    config = StreamConfig(
        name=STREAM,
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
