"""A Bloom filter of every run of four bytes in a text. It can say for certain that a word is not there."""

from collections.abc import Iterable

RUN = 4
MIN_BITS, MAX_BITS = 1 << 9, 1 << 23
CHUNK_BYTES = 1 << 20
ANYTHING = b"\xff"
"""The signature that rules nothing out."""
_MULTIPLIER, _SHIFT = 0x9E37_79B9_7F4A_7C15, 40  # Fibonacci hashing, down to 24 bits.


def signature_of(text: str) -> bytes:
    import numpy as np

    raw = text.encode()
    bits = np.zeros(min(max(MIN_BITS, 2 << len(raw).bit_length()), MAX_BITS), dtype=bool)
    count = len(raw) - RUN + 1
    for start in range(0, count, CHUNK_BYTES):
        runs = np.ndarray(min(CHUNK_BYTES, count - start), "<u4", raw, start, strides=(1,))
        hashes = runs.astype(np.uint64) * np.uint64(_MULTIPLIER) >> np.uint64(_SHIFT)
        bits[hashes.view(np.int64) & (bits.size - 1)] = True
    # Text repeats itself, so most of the filter is empty. Folding it in half keeps every answer true.
    while bits.size > MIN_BITS and np.count_nonzero(bits) < bits.size / 5:
        bits = bits[: bits.size // 2] | bits[bits.size // 2 :]
    return np.packbits(bits, bitorder="little").tobytes()


def hashes_of(words: Iterable[str]) -> set[int]:
    return {
        int.from_bytes(raw[start : start + RUN], "little") * _MULTIPLIER % 2**64 >> _SHIFT
        for raw in (word.encode(errors="replace") for word in words)
        for start in range(len(raw) - RUN + 1)
    }


def may_hold(signature: bytes, hashes: Iterable[int]) -> bool:
    return all(signature[(hash >> 3) % len(signature)] >> (hash & 7) & 1 for hash in hashes)
