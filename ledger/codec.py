"""JSON that comes back as it was sent: large integers and NUL characters included."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import orjson
from pydantic_core import PydanticSerializationError, from_json, to_json

from ledger.errors import BadInput, TooLarge

Json = dict[str, Any]

BOM = b"\xef\xbb\xbf"
LONG_TEXT = 4 * 1024 * 1024
_HIGH, _LOW = rb"[89abAB][0-9a-fA-F]{2}", rb"[c-fC-F][0-9a-fA-F]{2}"
_LONE_SURROGATE = re.compile(
    rb"\\u[dD](?:%b(?!\\u[dD]%b)|(?<!\\u[dD]%b\\u[dD])%b)" % (_HIGH, _LOW, _HIGH, _LOW)
)
# Passes over text and strings to the next brackets or comma, or to the end.
_STRUCTURE = re.compile(rb'(?:[^"\[\]{},]++|"(?:[^"\\]++|\\.?)*+"?)*+([\[{]++|[\]},]|\Z)', re.DOTALL)


def loads(raw: bytes) -> Any:
    """Parse JSON. Unlike orjson this keeps integers over 64 bits; a lone surrogate becomes U+FFFD."""
    try:
        return from_json(raw, allow_inf_nan=False, cache_strings="keys")
    except ValueError:
        mended = _without_lone_surrogates(raw)
    try:
        return from_json(mended, allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise BadInput("nested too deeply") from None
        raise BadInput(f"not valid JSON: {str(error).replace('line 1 column', 'column')}") from None


def dumps(value: Any) -> bytes:
    try:
        # For a 64 MiB string orjson asks for 1 GB, and crashes the process where a memory cap refuses that.
        if _has_long_text((value,)):
            return to_json(value, inf_nan_mode="null")
        return trimmed(orjson.dumps(value))
    except (TypeError, RecursionError, PydanticSerializationError):
        pass  # orjson refuses large integers, lone surrogates and keys that are not text.
    try:
        return to_json(loads(json.dumps(value).encode()))
    except (TypeError, ValueError, RecursionError, PydanticSerializationError) as error:
        raise BadInput(f"cannot be written as JSON: {error}") from None


def trimmed(raw: bytes) -> bytes:
    """A copy to keep. What orjson returns holds on to a buffer of about eight times its length."""
    return memoryview(raw).tobytes()


def canonical(value: Any) -> str:
    """A form for comparing values in any key order. `==` would not do: in Python, 1 == True."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def load_batch(raw: bytes, limit: int = sys.maxsize) -> list[Any]:
    """Parse one value or an array of them. An unreadable element comes back as a `BadInput`, in its place."""
    raw = raw.removeprefix(BOM)
    try:
        value = loads(raw)
    except BadInput:
        elements = list(_elements(raw.strip(), limit))
        if not elements:
            raise
        return [load_or_error(element) for element in elements]
    batch = value if isinstance(value, list) else [value]
    check_count(len(batch), limit)
    return batch


def check_count(events: int, limit: int) -> None:
    if events > limit:
        raise TooLarge(f"a batch holds at most {limit:,} events; send fewer at once")


def load_or_error(raw: bytes) -> Any:
    try:
        return loads(raw)
    except BadInput as error:
        return BadInput(str(error))  # A fresh one, which keeps no traceback and no input alive.


def _has_long_text(values: Iterable[Any]) -> bool:
    for value in values:
        kind = type(value)
        if kind is str:
            if len(value) > LONG_TEXT:
                return True
        elif (kind is dict or kind is list) and _has_long_text(value.values() if kind is dict else value):
            return True
    return False


def _without_lone_surrogates(raw: bytes) -> bytes:
    # Escaped backslashes hide behind a byte that UTF-8 never has, so that `\\ud800` is left alone.
    if b"\xff" in raw:
        return raw
    return _LONE_SURROGATE.sub(rb"\\ufffd", raw.replace(b"\\\\", b"\xff")).replace(b"\xff", b"\\\\")


def _elements(raw: bytes, limit: int) -> Iterator[bytes]:
    """Split a JSON array at its own commas; anything but a closed array gives nothing.

    A bad event is refused alone, and no JSON parser goes on past an element that it cannot read.
    """
    if not raw.startswith(b"["):
        return
    depth, cuts = 0, [0]
    for token in _STRUCTURE.finditer(raw):
        mark = token[1]
        if mark == b"," and depth == 1:
            cuts.append(token.start(1))
            check_count(len(cuts), limit)
        elif mark in (b"]", b"}"):
            depth -= 1
        elif mark != b",":
            depth += len(mark)
        if depth == 0:
            break
    if depth == 0 and mark == b"]" and token.end() == len(raw):
        for start, end in zip(cuts, [*cuts[1:], len(raw) - 1], strict=True):
            yield raw[start + 1 : end]
