"""What an event has to tell an agent that looks back: its text, and whose words those are."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from ledger.context.view import entries_of
from ledger.events import Event, text_of, without_preamble

CALL_SHOWN = 300
"""How much of a call stands before its result, in characters."""

MARK = "A record from turnledger."
"""How recall's own answers begin. They are passed over: a copy would outlive the erasure of its original."""
_OWN_TOOL = re.compile(r"(?:^|turnledger\W*_*)recall$|turnledger\W*_*read$")
_QUESTION_TOOLS = ("AskUserQuestion", "request_user_input")
_SUBAGENT_TOOLS = ("Agent", "Task")
_FAILED = re.compile(r"^(?:Process exited with code|Exit code:?) [1-9]", re.MULTILINE)


class NoteKind(StrEnum):
    PERSON = "the user said"
    AGENT = "the agent said"
    SUBAGENT = "a subagent's part"
    FAILURE = "a call that failed"
    CALL = "a call"
    RESULT = "a call's result"
    SUMMARY = "a summary"
    RUNTIME = "added by the runtime"


class Note(NamedTuple):
    event: Event
    source: NoteKind
    text: str
    call: str = ""
    """For a result, the start of the call that it answers."""


def notes_of(events: Iterable[Event], *, subagent: bool = False) -> Iterator[Note]:
    """In a subagent's session, the prompts come from the agent that started it and not from a person."""
    calls: dict[str, Event] = {}
    for event in events:
        if event.kind == "tool_call":
            calls[event.as_call["call_id"]] = event
        note = _note(event, calls)
        if note and note.text.strip() and MARK not in note.text:
            spoken = subagent and note.source in (NoteKind.PERSON, NoteKind.AGENT)
            yield note._replace(source=NoteKind.SUBAGENT) if spoken else note


def _note(event: Event, calls: dict[str, Event]) -> Note | None:
    match event.kind:
        case "message" if not event.as_message.get("restores"):
            if event.from_human:
                return Note(event, NoteKind.PERSON, without_preamble(text_of(event.body)))
            return Note(event, NoteKind.AGENT if event.from_model else NoteKind.RUNTIME, text_of(event.body))
        case "tool_call" if not _OWN_TOOL.search(event.as_call["name"]):
            return Note(event, NoteKind.CALL, _call_text(event))
        case "tool_result":
            call, text = calls.get(event.as_result["call_id"]), text_of(event.body)
            shown = " ".join(_call_text(call)[:CALL_SHOWN].split()) if call else ""
            return Note(event, _result_source(event, text, call.as_call["name"] if call else ""), text, shown)
        case "approval" if event.as_approval.get("by") == "user":
            denied = event.as_approval["state"] == "denied"
            return Note(event, NoteKind.PERSON, event.as_approval.get("reason") or "") if denied else None
        case "constraint":
            return Note(event, NoteKind.RUNTIME, event.as_constraint.get("text") or "")
        case "decision":
            fields = {name: event.data.get(name) for name in ("chosen", "rejected", "reason")}
            return Note(
                event, NoteKind.AGENT, "\n".join(f"{k}: {_values(v)}" for k, v in fields.items() if v)
            )
        case "compaction":
            said = (text_of(entry["content"]) for entry in entries_of(event) if "content" in entry)
            return Note(event, NoteKind.SUMMARY, "\n".join(said))
    return None


def _result_source(result: Event, text: str, tool: str) -> NoteKind:
    if result.as_result.get("is_error") or _FAILED.search(text[:200]):
        return NoteKind.FAILURE
    if tool in _QUESTION_TOOLS:
        return NoteKind.PERSON
    return NoteKind.SUBAGENT if tool in _SUBAGENT_TOOLS else NoteKind.RESULT


def _call_text(call: Event) -> str:
    return f"{call.as_call['name']}: {_values(call.body)}"


def _values(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(filter(None, map(_values, value.values() if isinstance(value, dict) else value)))
    return "" if isinstance(value, bool | None) else str(value)
