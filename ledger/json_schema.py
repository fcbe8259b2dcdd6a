"""The JSON Schema of an event, made from the same types that check it."""

from pydantic import TypeAdapter

from ledger.codec import Json
from ledger.schema import EVENT_SCHEMAS

DESCRIPTION = (
    "One turnledger event. A NATS message or an HTTP body holds one, or an array of them. The ledger also "
    "refuses data that is over 64 MiB or nested more than 100 deep, a time that it cannot read, a rule whose "
    "fields do not suit its kind, and a compaction that has `context` beside `summary` or `keep`."
)


def event_json_schema() -> Json:
    schemas, definitions = TypeAdapter.json_schemas(
        (name, "validation", adapter) for name, adapter in EVENT_SCHEMAS.items()
    )
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Event",
        "description": DESCRIPTION,
        "type": "object",
        "properties": {"session": {"not": {"type": "string", "pattern": r"/|^\.\.?$"}}},
        "oneOf": list(schemas.values()),
        **definitions,
    }
