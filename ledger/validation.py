"""The one gate that every event passes, whichever way it arrives."""

import math
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple, Required

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from ledger.codec import Json, dumps
from ledger.errors import BadInput, TooLarge, describe
from ledger.events import EVENT_TYPES, MAX_DEPTH, MAX_EVENT_BYTES, holds_calls
from ledger.rules import Rule
from ledger.schema import DATA_TYPES, CompactionData, ModelCallData, Name


def _one_form(data: CompactionData) -> CompactionData:
    if data.get("context") is not None and (data.get("summary") is not None or data.get("keep")):
        raise ValueError("give `summary` and `keep`, or `context`, but not both")
    return data


_DATA = DATA_TYPES | {
    "constraint": Rule,
    "compaction": Annotated[CompactionData, AfterValidator(_one_form)],
    "other": Any,
    "model_call": ModelCallData,
}


class Envelope(TypedDict, total=False):
    session: Required[Name]
    id: Name | None
    time: str | float | None
    producer: Name | None
    n: Annotated[int, Field(ge=1, lt=2**63)] | None


def _event_type(name: str, data: Any) -> Any:
    fields = {**Envelope.__annotations__, "type": Required[Literal[name]], "data": Required[data]}
    return TypedDict(f"{name.title().replace('_', '')}Event", fields, total=False)  # type: ignore[operator]


_SCHEMAS = {name: TypeAdapter[Any](_event_type(name, data)) for name, data in _DATA.items()}
_CHECKS = {name: adapter.validator.validate_python for name, adapter in _SCHEMAS.items()}
_TIME = TypeAdapter(datetime).validator


class Draft(NamedTuple):
    """A valid event that has no place in a session yet."""

    session: str
    id: str | None
    type: str
    time: str | None
    producer: str | None
    n: int | None
    data: Json
    payload: bytes | None
    """`data` as it will be stored and hashed; None for an event that was exported after its erasure."""
    seal: "Seal | None" = None


class Seal(NamedTuple):
    """What another ledger gave an event. With it, a moved session keeps its hashes."""

    received: str
    salt: bytes | None
    digest: bytes | None


def validate(event: Any) -> Draft:
    """Check an event, or raise `BadInput` with the reason."""
    draft = _checked(event)
    if draft.type == "message" and holds_calls(draft.data):
        raise BadInput(
            "data: a message cannot hold tool calls, which rules would miss; send each as a `tool_call` event"
        )
    return draft


def _checked(event: Any) -> Draft:
    if not isinstance(event, dict):
        raise event if isinstance(event, BadInput) else BadInput("an event must be a JSON object")
    kind = event.get("type")
    check = _CHECKS.get(kind) if isinstance(kind, str) else None
    if check is None:
        raise BadInput(f"type: must be one of {', '.join(EVENT_TYPES)}")
    try:
        check(event, strict=True)
    except ValidationError as error:
        raise BadInput(_reason(error)) from None
    session, data, time = event["session"], event["data"], event.get("time")
    if "/" in session or session in {".", ".."}:
        raise BadInput("session: must not contain '/', or be '.' or '..'")
    _check_values((data,), 0)
    payload = dumps(data)
    if len(payload) > MAX_EVENT_BYTES:
        raise too_large()
    return Draft(
        session,
        event.get("id"),
        event["type"],
        time if time is None else _time(time),
        event.get("producer"),
        event.get("n"),
        data,
        payload,
    )


def is_exported(event: Json) -> bool:
    return "salt" in event or event.get("erased") is True


def validate_exported(event: Any) -> Draft:
    """Check a line of an export. Unlike `validate` it trusts the line's `received`, `salt` and erasure."""
    if not isinstance(event, dict) or not is_exported(event):
        return validate(event)
    erased = event.get("erased") is True and event.get("type") in EVENT_TYPES
    draft = _checked({**event, "type": "other", "data": {}} if erased else event)
    try:
        received = _time(event["received"])
        if erased:
            seal = Seal(received, None, bytes.fromhex(event["digest"]))
            return draft._replace(type=event["type"], payload=None, seal=seal)
        return draft._replace(seal=Seal(received, bytes.fromhex(event["salt"]), None))
    except (KeyError, TypeError, ValueError):
        raise BadInput("received, salt or digest: not as `turnledger export` writes them") from None


def event_json_schema() -> Json:
    schemas, definitions = TypeAdapter.json_schemas(
        (name, "validation", each) for name, each in _SCHEMAS.items()
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Event",
        "description": "One turnledger event. A NATS message or an HTTP body holds one, or an array of them. "
        "The ledger also refuses data that is over 64 MiB or nested more than 100 deep, a time that it "
        "cannot read, a rule whose fields do not suit its kind, and a compaction that has `context` beside "
        "`summary` or `keep`.",
        "type": "object",
        "properties": {"session": {"not": {"type": "string", "pattern": r"/|^\.\.?$"}}},
        "oneOf": list(schemas.values()),
        **definitions,
    }


def too_large() -> TooLarge:
    return TooLarge("data: larger than 64 MiB; split it, or record a reference to it")


def _reason(error: ValidationError) -> str:
    if error.errors()[0]["type"] == "string_pattern_mismatch":
        return f"{error.errors()[0]['loc'][0]}: must not contain control characters"
    return describe(error)


def _time(value: str | float) -> str:
    try:
        parsed: datetime = _TIME.validate_python(value)
    except ValidationError:
        raise BadInput("time: write it like 2026-03-01T10:00:00Z, or as seconds since 1970") from None
    return value if isinstance(value, str) else parsed.isoformat()


def _check_values(values: Any, depth: int) -> None:
    """Refuse deep nesting, huge text, and numbers that would be written as null."""
    if depth > MAX_DEPTH:
        raise TooLarge(f"data: nested more than {MAX_DEPTH} deep")
    for value in values:
        if isinstance(value, str):
            if len(value) > MAX_EVENT_BYTES:  # Known without writing it out, which takes half a second.
                raise too_large()
        elif isinstance(value, dict):
            _check_values(value.values(), depth + 1)
        elif isinstance(value, (list, tuple)):
            _check_values(value, depth + 1)
        elif isinstance(value, float) and not math.isfinite(value):
            raise BadInput("data: holds a number that is not finite; send it as text")
