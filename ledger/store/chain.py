"""The hash chain. It covers an event's envelope and a salted digest of its data, so it survives erasure."""

from hashlib import sha256
from typing import Any

import orjson

GENESIS = bytes(32)
SALT_BYTES = 16


def digest_of(salt: bytes, payload: bytes) -> bytes:
    return sha256(salt + payload).digest()


def link(previous: bytes, envelope: tuple[Any, ...], digest: bytes) -> bytes:
    """`envelope` is (session, seq, id, type, time, producer, n, received): text, integers and nulls only."""
    return sha256(previous + digest + orjson.dumps(envelope)).digest()
