"""Seeded events that pass the schema, with values that no sensible sender would choose."""

from contextlib import suppress

from ledger.errors import BadInput
from ledger.schema import DATA_TYPES
from ledger.validation import validate

WORDS = "user assistant system granted revoked text reasoning image_url human aborted e1 e2 e3 e2#0 e3#1 c"
KEYS = (
    "type text role content ref opaque session at call_id function name image_url url prompt_tokens erasure"
)
SCALARS = [
    None,
    True,
    False,
    0,
    1,
    1.0,
    -1,
    2**63 - 1,
    2**63,
    10**400,
    1e308,
    "",
    "\0",
    "\ud800",
    "한\u2028",
    "#",
]
USUAL = {
    "message": {"role": "assistant", "content": "hi"},
    "tool_call": {"call_id": "c", "name": "bash", "arguments": {}},
    "tool_result": {"call_id": "c", "content": "ok"},
    "approval": {"state": "granted", "call_id": "c"},
    "constraint": {"id": "r", "kind": "omission", "text": "No.", "reply": "x"},
    "compaction": {"summary": "so far"},
    "edit": {"targets": ["e1"]},
    "rewind": {"to": "e1"},
}


def odd_value(chance, depth=0):
    match chance.randrange(2 if depth > 2 else 5):
        case 0:
            return chance.choice(SCALARS)
        case 1:
            return chance.choice(WORDS.split())
        case 2:
            return odd_object(chance, depth)
        case 3:
            return [odd_object(chance, depth) for _ in range(chance.randint(1, 2))]
    return [odd_value(chance, depth + 1) for _ in range(chance.randrange(3))]


def odd_object(chance, depth):
    usual = chance.choice(
        [{}, {"type": chance.choice(WORDS.split())}, {"opaque": 1}, {"session": "s"}, USUAL["message"]]
    )
    return usual | {
        key: odd_value(chance, depth + 1) for key in chance.sample(KEYS.split(), chance.randrange(3))
    }


def odd_event(chance, session, id):
    """Each of a few fields takes the first odd value that the schema lets through."""
    type = chance.choice([*DATA_TYPES, "compaction", "message", "other"])
    names = [*DATA_TYPES[type].__annotations__] if type in DATA_TYPES else KEYS.split()
    event = {"session": session, "id": id, "type": type, "data": USUAL.get(type, {})}
    for name in chance.choices(names, k=3):
        for _ in range(8):
            with suppress(BadInput):
                validate(odd := event | {"data": event["data"] | {name: odd_value(chance)}})
                event = odd
                break
    return event
