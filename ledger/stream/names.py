"""The names that publishers and the writer agree on."""

import re
import zlib

STREAM = "TURNLEDGER"
SHARDS = range(16)

BUCKET = "TURNLEDGER"
"""The object store for what is too large for a message."""
OBJECTS = f"OBJ_{BUCKET}"
OBJECT_HEADER = "Turnledger-Object"
"""A message with this header stands for the object of that name."""

LEDGER_HEADER = "Turnledger-Ledger"
"""In an HTTP request, the ledger that the events are for. In the answer, the server's."""

OWNER_MARK = re.compile(r"\[turnledger ([0-9a-f]{16}) copy ([0-9a-f]{8})\]")
"""In the stream's description: the ledger that it belongs to, and which copy of that."""


def owner_in(description: str | None) -> tuple[str, str] | None:
    found = OWNER_MARK.search(description or "")
    return (found[1], found[2]) if found else None


def shard_of(session: str) -> int:
    return zlib.crc32(session.encode()) % len(SHARDS)


def subject_of(shard: int) -> str:
    return f"turnledger.events.{shard}"
