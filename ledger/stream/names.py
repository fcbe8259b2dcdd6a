"""The names that publishers and the writer agree on."""

import zlib

STREAM = "TURNLEDGER"
SHARDS = range(16)

BUCKET = "TURNLEDGER"
"""The object store for what is too large for a message."""
OBJECT_HEADER = "Turnledger-Object"
"""A message with this header stands for the object of that name."""


def shard_of(session: str) -> int:
    return zlib.crc32(session.encode()) % len(SHARDS)


def subject_of(shard: int) -> str:
    return f"turnledger.events.{shard}"
