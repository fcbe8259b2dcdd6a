"""Whole records in a damaged line. A crash leaves NULs or half a record, and the next write follows on."""

import json
import re
from collections.abc import Callable, Iterator

from ledger.codec import Json, load_or_error

ATTEMPTS = 8
# An object that is not plainly inside another, or one that opens as a runtime's records do.
_START = re.compile(
    rb'\{(?<![:\[,]\{)(?<![:,] \{)"|\{"(?:parentUuid|timestamp|session|type":"\w+","(?:id|timestamp))"'
)


def salvage(raw: bytes, is_record: Callable[[Json], bool]) -> Iterator[tuple[int, Json]]:
    """Each whole record, with where it starts."""
    offset = whole_until = 0
    for _ in range(ATTEMPTS):
        if not (found := _START.search(raw, offset)):
            return
        start = found.start()
        value, length = leading_object(raw[start:])
        # After half a record, an object may be only a part of it.
        if value is not None and (start == whole_until or raw[start - 1] == 0 or is_record(value)):
            yield start, value
            offset = whole_until = start + length
        else:
            offset = start + 1


def leading_object(raw: bytes) -> tuple[Json | None, int]:
    """The object that `raw` starts with, if any, and its length."""
    text = raw.decode(errors="surrogateescape")
    try:
        end = json.JSONDecoder().raw_decode(text)[1]
    except (ValueError, RecursionError):
        return None, 0
    length = len(text[:end].encode(errors="surrogateescape"))
    value = load_or_error(raw[:length])
    return value if isinstance(value, dict) else None, length
