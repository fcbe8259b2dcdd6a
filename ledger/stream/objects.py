"""Bodies that are too large for a message wait in the JetStream object store."""

import asyncio
import io
import os
from base64 import urlsafe_b64encode
from contextlib import suppress

from nats.errors import ConnectionClosedError, NoRespondersError
from nats.js import JetStreamContext
from nats.js.api import DiscardPolicy, ObjectMeta, ObjectMetaOptions, StorageType, StreamConfig
from nats.js.errors import (
    BadObjectMetaError,
    NotFoundError,
    ServerError,
    ServiceUnavailableError,
)

from ledger.errors import BadInput, TooLarge
from ledger.events import MAX_EVENT_BYTES
from ledger.stream.connection import Connection
from ledger.stream.names import BUCKET, OBJECTS, STREAM
from ledger.stream.setup import age_of, ensure

CHUNK_BYTES = 512 * 1024
MAX_OBJECT_BYTES = MAX_EVENT_BYTES + 1024 * 1024
READ_SECONDS = 60
ORPHAN_SECONDS = 120
OUTAGES = (OSError, ConnectionClosedError, NoRespondersError, ServerError, ServiceUnavailableError)


async def put_object(connection: Connection, body: bytes) -> str:
    """Store the body under a new name, and return that."""
    # What `create_object_store` would make, but replicated like the stream.
    config = StreamConfig(
        name=OBJECTS,
        subjects=[f"$O.{BUCKET}.C.>", f"$O.{BUCKET}.M.>"],
        discard=DiscardPolicy.NEW,
        storage=StorageType.FILE,
        allow_rollup_hdrs=True,
    )
    await ensure(connection.jetstream, config)
    bucket = await connection.jetstream.object_store(BUCKET)
    name = os.urandom(16).hex()
    chunks = ObjectMetaOptions(max_chunk_size=min(CHUNK_BYTES, connection.max_body))
    await bucket.put(name, body, ObjectMeta(name=name, options=chunks))
    return name


async def read_object(jetstream: JetStreamContext, name: str) -> bytes:
    """Raises `BadInput` when trying again would not help."""
    body = io.BytesIO()  # Without it, nats-py copies all that it has for every chunk.
    try:
        bucket = await jetstream.object_store(BUCKET)
        info = await bucket.get_info(name)
        if (info.size or 0) > MAX_OBJECT_BYTES:
            raise TooLarge("its object is larger than 64 MiB")
        if info.size and not info.is_link():  # With no chunk left, `get` would wait for ever.
            await jetstream.get_last_msg(OBJECTS, f"$O.{BUCKET}.C.{info.nuid}")
        await asyncio.wait_for(bucket.get(name, writeinto=body), READ_SECONDS)
    except OUTAGES:
        raise
    except Exception:  # A publisher may have put anything in the bucket.
        raise BadInput(f"its object {name[:100]!r} is missing from the bucket {BUCKET}, or damaged") from None
    if body.tell() != info.size:
        raise ConnectionError("the connection was closed while an object was read")
    return body.getvalue()


async def waiting_bytes(jetstream: JetStreamContext) -> int:
    total = 0
    for stream in (STREAM, OBJECTS):
        with suppress(NotFoundError):
            total += (await jetstream.stream_info(stream)).state.bytes
    return total


async def remove_object(jetstream: JetStreamContext, name: str) -> None:
    """Unlike the bucket's `delete` this leaves no marker, which would keep the last chunks' file on disk."""
    with suppress(NotFoundError, BadObjectMetaError, ValueError, TypeError, LookupError):
        info = await (await jetstream.object_store(BUCKET)).get_info(name)
        await jetstream.purge_stream(OBJECTS, subject=f"$O.{BUCKET}.C.{info.nuid}")
        await jetstream.purge_stream(
            OBJECTS, subject=f"$O.{BUCKET}.M.{urlsafe_b64encode(name.encode()).decode()}"
        )


async def remove_orphans(jetstream: JetStreamContext, age: float = ORPHAN_SECONDS) -> None:
    """Remove what a crash left: objects that have been idle for `age` while no message could name them."""
    with suppress(NotFoundError):
        objects = (await jetstream.stream_info(OBJECTS)).state
        if not objects.messages or (await jetstream.stream_info(STREAM)).state.messages:
            return
        last = await jetstream.get_last_msg(OBJECTS, f"$O.{BUCKET}.>")
        if last.seq and last.seq <= objects.last_seq and age_of(last.time) >= age:
            await jetstream.purge_stream(OBJECTS, seq=last.seq + 1)
