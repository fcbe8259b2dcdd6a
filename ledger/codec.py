"""JSON that comes back as it was sent: large integers and NUL characters included."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson
from pydantic_core import PydanticSerializationError, from_json, to_json

from ledger.errors import BadInput

Json = dict[str, Any]

BOM = b"\xef\xbb\xbf"
# An escaped backslash and a whole pair are matched first, so that only lone halves reach the group.
_SURROGATE = re.compile(
    rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
_STRUCTURE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[{]++|[\]},]', re.DOTALL)


def loads(raw: bytes) -> Any:
    """Parse JSON. Unlike orjson this keeps integers over 64 bits; a lone surrogate becomes U+FFFD."""
    try:
        return from_json(raw, allow_inf_nan=False)
    except ValueError:
        mended = _SURROGATE.sub(lambda found: rb"\ufffd" if found[1] else found[0], raw)
    try:
        return from_json(mended, allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise BadInput("nested too deeply") from None
        raise BadInput(f"not valid JSON: {str(error).replace('line 1 column', 'column')}") from None


def dumps(value: Any) -> bytes:
    try:
        return trimmed(orjson.dumps(value))
    except TypeError:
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


def load_batch(raw: bytes) -> list[Any]:
    """Parse one value or an array of them. An unreadable element comes back as a `BadInput`, in its place."""
    raw = raw.removeprefix(BOM)
    try:
        value = loads(raw)
    except BadInput:
        elements = list(_elements(raw.strip()))
        if not elements:
            raise
        return [load_or_error(element) for element in elements]
    return value if isinstance(value, list) else [value]


def load_or_error(raw: bytes) -> Any:
    try:
        return loads(raw)
    except BadInput as error:
        return error


def _elements(raw: bytes) -> Iterator[bytes]:
    """Split a JSON array at its own commas. Nothing comes from what is not a closed array."""
    if not raw.startswith(b"["):
        return
    depth, cuts = 0, [0]
    for token in _STRUCTURE.finditer(raw):
        first = raw[token.start()]
        if first in b"[{":
            depth += token.end() - token.start()
        elif first in b"]}":
            depth -= 1
        elif first in b"," and depth == 1:
            cuts.append(token.start())
    if depth == 0 and raw.endswith(b"]"):
        for start, end in zip(cuts, [*cuts[1:], len(raw) - 1], strict=True):
            yield raw[start + 1 : end]
