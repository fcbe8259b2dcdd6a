"""Write whatever an agent hands over as JSON, so that recording never fails on an odd value."""

import dataclasses
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

import orjson

from ledger.codec import dumps, loads
from ledger.errors import BadInput, TooLarge
from ledger.events import MAX_DEPTH


def encode(value: Any) -> bytes:
    try:
        raw = dumps(value)
    except BadInput:
        return dumps(as_json(value))
    # NaN is written as null, without a word.
    return dumps(as_json(value)) if b"null" in raw else raw


def plain(value: Any) -> Any:
    """A copy as the ledger would give it back, which the caller's later changes cannot reach."""
    try:
        return loads(orjson.dumps(value, default=_fields))
    except TypeError:  # orjson reports whatever `_fields` raised as this, too.
        return loads(dumps(as_json(value)))


def _fields(value: Any) -> Any:
    if isinstance(value, type):  # A pydantic class, as `response_format`.
        schema = value.model_json_schema()  # type: ignore[attr-defined]
        return {"type": "json_schema", "json_schema": {"name": value.__name__, "schema": schema}}
    return value.model_dump(exclude_none=True, by_alias=True, warnings=False)


def as_json(value: Any, depth: int = 0) -> Any:
    """Models and dataclasses become objects, and what JSON has no form for becomes text."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if depth > MAX_DEPTH:
        raise TooLarge(f"data: nested more than {MAX_DEPTH} deep")
    if isinstance(value, Mapping):
        return {_key(name): as_json(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [as_json(item, depth + 1) for item in value]
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Enum):
        return as_json(value.value, depth)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return as_json({field.name: getattr(value, field.name) for field in dataclasses.fields(value)}, depth)
    for method in ("model_dump", "tolist", "isoformat"):
        if hasattr(type(value), method):
            return as_json(getattr(value, method)(), depth)
    return str(value)


def _key(name: Any) -> str:
    return name if isinstance(name, str) else str(name)
