"""What a reader remembers of the records behind it, in 16 bytes each."""

import json
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

import orjson


def fingerprint(value: Any) -> int:
    """A 63-bit digest of a JSON value, in any key order."""
    try:
        raw = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except TypeError:  # An integer over 64 bits.
        raw = json.dumps(value, sort_keys=True).encode()
    return int.from_bytes(blake2b(raw, digest_size=8).digest()) >> 1


@dataclass
class Index:
    """A map from text to an integer. A dict of a million ids would take ten times the memory."""

    buckets: dict[int, bytes] = field(default_factory=dict)
    """16,384 at most: runs of an 8-byte digest of the key and its 8-byte value."""

    def get(self, key: str) -> int | None:
        _, bucket, _, at = self._find(key)
        return None if at < 0 else int.from_bytes(bucket[at + 8 : at + 16], signed=True)

    def __contains__(self, key: str) -> bool:
        return self._find(key)[3] >= 0

    def __setitem__(self, key: str, value: int) -> None:
        number, bucket, digest, at = self._find(key)
        rest = bucket if at < 0 else bucket[:at] + bucket[at + 16 :]
        self.buckets[number] = rest + digest + value.to_bytes(8, signed=True)

    def setdefault(self, key: str, value: int) -> int:
        number, bucket, digest, at = self._find(key)
        if at >= 0:
            return int.from_bytes(bucket[at + 8 : at + 16], signed=True)
        self.buckets[number] = bucket + digest + value.to_bytes(8, signed=True)
        return value

    def _find(self, key: str) -> tuple[int, bytes, bytes, int]:
        hashed = blake2b(key.encode()).digest()
        digest, number = hashed[:8], hashed[8] << 6 | hashed[9] >> 2
        bucket = self.buckets.get(number, b"")
        return number, bucket, digest, bucket.find(digest)
