import re
from pathlib import Path

from ledger import schema
from ledger.events import Event, TypedData
from ledger.validation import validate

ROOT = Path(__file__).parents[2]


def test_a_typed_name_is_the_data_itself():
    event = Event("s", 1, "e1", "tool_call", {"call_id": "c", "name": "ls", "arguments": {}})
    assert event.as_call is event.data
    assert event._replace(seq=2).as_call is event.data


def test_optional_fields_are_read_by_their_own_names():
    """mypy catches a misspelt `as_call["nmae"]`, but lets `.get("nmae")` through."""
    types = {name: getattr(schema, hint.split(".")[1]) for name, hint in TypedData.__annotations__.items()}
    files = [file for top in ("ledger", "replayer", "probes", "api") for file in (ROOT / top).rglob("*.py")]
    reads = {
        read for file in files for read in re.findall(r"\.(as_\w+)\.get\(\W(\w+)", file.read_text("utf-8"))
    }
    assert len(reads) > 10
    assert [(view, name) for view, name in reads if name not in types[view].__annotations__] == []


def test_lists_of_fields_follow_the_marks():
    assert set(schema.field_names(schema.Body)) == {
        "content",
        "arguments",
        "summary",
        "context",
        "system",
        "tools",
    }
    assert set(schema.field_names(schema.Unsearched)) >= {"role", "origin", "usage", "response_id"}
    assert {"call_id", "keep", "restates", "id"} < set(schema.field_names(schema.Structure))


def test_a_field_that_the_first_release_did_not_know_is_never_a_reason_to_refuse():
    data = {"role": "user", "content": "", "restates": True, "messages": "many"}
    assert validate({"session": "s", "type": "message", "data": data}).data == data
