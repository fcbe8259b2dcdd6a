"""How much a request may send. Past a limit it is refused before it costs memory."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate

from fastapi import HTTPException, Request
from starlette.types import Message, Receive

from ledger.errors import TooLarge

MIB = 1024 * 1024
MAX_EVENTS_BODY = 80 * MIB
MAX_OTHER_BODY = 4 * MIB
MAX_STRANGER_BODY = 16 * 1024
MAX_BYTES_IN_FLIGHT = 128 * MIB
MAX_BATCH_LINES = 300_000
MAX_BATCH_VALUES = 4_000_000
MAX_STREAMS = 200


class Bodies:
    """Counts the bytes of each request, and of all that are being handled."""

    def __init__(self) -> None:
        self._in_flight = 0

    @contextmanager
    def metered(self, request: Request) -> Iterator[Receive]:
        limit, size = _limit_of(request), 0
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > limit:
            raise _too_large(limit)

        # These are HTTPExceptions because FastAPI turns any other error in reading a body into a 400.
        async def receive() -> Message:
            nonlocal size
            message = await request.receive()
            arrived = len(message.get("body", b""))
            size += arrived
            self._in_flight += arrived
            if size > limit:
                raise _too_large(limit)
            if size > MIB and self._in_flight > MAX_BYTES_IN_FLIGHT:
                raise HTTPException(429, "too many large requests at once; try again", {"Retry-After": "1"})
            return message

        try:
            yield receive
        finally:
            self._in_flight -= size
            if size > 16 * MIB:
                gc.collect()  # An error's traceback is a cycle that holds the body, perhaps for minutes.


def check_values(*documents: bytes) -> None:
    """Refuse JSON that would swell when parsed: the three bytes `[],` become sixty."""
    # The first count is quick, but takes punctuation in text for structure.
    if _too_many(map(_chunks, documents)) and _too_many(map(_outside_strings, documents)):
        raise TooLarge(f"the body holds over {MAX_BATCH_VALUES:,} JSON keys and values; send less at once")


def _too_many(documents: Iterable[Iterable[bytes]]) -> bool:
    marks = (len(part) - len(part.translate(None, b"[{,:")) for parts in documents for part in parts)
    return any(total > MAX_BATCH_VALUES for total in accumulate(marks))


def _chunks(json: bytes) -> Iterator[bytes]:
    return (json[start : start + MIB] for start in range(0, len(json), MIB))


def _outside_strings(json: bytes) -> Iterator[bytes]:
    """Without the escapes, every second quote opens a string."""
    inside, carried = False, b""
    for chunk in _chunks(json):
        unescaped = (carried + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        pieces = unescaped.split(b'"')
        yield b"".join(pieces[inside::2])
        inside ^= len(pieces) % 2 == 0
        carried = b"\\" if unescaped.endswith(b"\\") else b""


def _limit_of(request: Request) -> int:
    if request.state.caller is None:
        return MAX_STRANGER_BODY
    return MAX_EVENTS_BODY if request.scope["path"] in ("/v1/events", "/v1/traces") else MAX_OTHER_BODY


def _too_large(limit: int) -> HTTPException:
    size = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // 1024} KiB"
    return HTTPException(413, f"the body is larger than {size}; send less at once")
