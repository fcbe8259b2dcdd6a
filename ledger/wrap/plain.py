"""SDK objects as plain JSON."""

from typing import Any

import orjson

from ledger.codec import dumps, loads
from ledger.delivery.encoding import as_json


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
