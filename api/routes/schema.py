"""The events' JSON Schema, for publishers in other languages."""

from typing import Any

from fastapi import APIRouter

from api.http.access import READ
from ledger.validation import event_json_schema

router = APIRouter(tags=["Events"])


@router.get("/v1/schema", dependencies=[READ])
def get_schema() -> dict[str, Any]:
    """The JSON Schema of an event."""
    return event_json_schema()
