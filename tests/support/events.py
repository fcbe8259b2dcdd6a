"""Short ways to write events in tests."""

from ledger.context import MemoryLog
from ledger.events import Event


def event(type, id=None, **data):
    return {"type": type, "data": data} | ({"id": id} if id else {})


def user(content, id=None, **data):
    return event("message", id, role="user", content=content, **data)


def assistant(content, id=None, **data):
    return event("message", id, role="assistant", content=content, **data)


def call(call_id, name="bash", arguments=None, id=None, **data):
    return event("tool_call", id, call_id=call_id, name=name, arguments=arguments or {}, **data)


def result(call_id, content="ok", id=None, **data):
    return event("tool_result", id, call_id=call_id, content=content, **data)


def in_session(session, *events):
    return [{"session": session, **event} for event in events]


def record(store, session, *events):
    receipt = store.append(in_session(session, *events))
    assert receipt.rejected == []
    return receipt


def in_memory(*events, session="s"):
    numbered = enumerate(events, 1)
    return MemoryLog(Event(session, seq, e.get("id", f"e{seq}"), e["type"], e["data"]) for seq, e in numbered)
