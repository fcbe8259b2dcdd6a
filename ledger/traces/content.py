"""What a span says of its model call, whichever convention it is written in."""

from dataclasses import dataclass, field
from typing import Any

from ledger.codec import Json

CUT_VALUE = "text that the tracer cut short; raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
CUT_COUNT = "attributes that the tracer dropped; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"


@dataclass
class SpanContent:
    """Messages are in OpenAI's chat form."""

    convention: str
    request: Json = field(default_factory=dict)
    """The keyword arguments that the call would have had."""
    said: list[Json] = field(default_factory=list)
    response_id: Any = None
    usage: Json = field(default_factory=dict)
    missing: set[str] = field(default_factory=set)
    truncated: bool = False
    """Whether whole messages of the request may be absent."""
