"""Cut a copy of a Claude Code transcript."""

import re
from collections.abc import Iterator
from uuid import uuid4

from ledger.codec import Json, loads
from ledger.events import text_of
from ledger.importers.claude_code.content import entries_of
from replayer.programs.cut import CannotResume, Cut, record_of

LINKS = ("preservedMessages", "preservedSegment")
_COMMAND = re.compile(r"\s*/[^\s/]*(\s|$)")


def cut_copy(records: list[Json], cut: Cut) -> list[Json]:
    """The records of a history, in the order in which the model gets them."""
    if any(item.edit for item in cut.view.items.values()):
        raise CannotResume("old results had been cleared from the context, which a resumed session undoes")
    first = {record["uuid"]: record for record in reversed(records) if isinstance(record.get("uuid"), str)}
    cut.require(set(first))
    copy: list[Json] = []
    for record, written in _on_path(records, cut):
        if record.get("subtype") != "compact_boundary":
            copy.append(record)
        elif record["uuid"] not in cut.undone:
            copy = [_unlinked(record), *written]
    if cut.view.compaction is None:
        return copy
    # What a compaction kept is not written again, so it is put in its place here.
    items = list(cut.view.items.values())
    kept = dict.fromkeys(record_of(item.event) for item in items if item.seq < cut.view.compaction)
    summary = next((place for place, record in enumerate(copy) if record.get("isCompactSummary")), 0)
    place = 1 if items and items[0].seq < cut.view.compaction else summary + 1
    return [*copy[:place], *(first[uuid] for uuid in kept), *copy[place:]]


def _on_path(records: list[Json], cut: Cut) -> Iterator[tuple[Json, list[Json]]]:
    """Each record that led to the point. A boundary comes with the records that were written with it."""
    wanted = {event.id for event in cut.path}
    known = {event.id for event in cut.log.between(1, cut.log.last)}
    linked = [record for record in records if record.get("type") != "progress" and "uuid" in record]
    undoing = False
    for place, record in enumerate(linked):
        if record["uuid"] not in wanted:
            continue
        wanted.remove(record["uuid"])
        if record.get("subtype") == "compact_boundary":
            undoing = record["uuid"] in cut.undone
            yield record, list(_written_with(linked, place, known))
        elif record["type"] == "assistant":
            undoing = False
            yield record, []
        elif record["type"] in ("user", "attachment") and (not undoing or _is_conversation(record)):
            yield record, []


def _written_with(records: list[Json], boundary: int, known: set[str]) -> Iterator[Json]:
    """The summary and what surrounds it. They are parts of the compaction's event, with none of their own."""
    for record in records[boundary + 1 :]:
        if record["type"] == "assistant" or _is_conversation(record):
            return
        if record["uuid"] not in known:
            yield record


def _is_conversation(record: Json) -> bool:
    """Unlike the `/compact` command, and the files and reminders that follow a compaction."""
    return any(kind != "message" or data.get("origin") == "human" for kind, data in entries_of(record))


def _unlinked(boundary: Json) -> Json:
    metadata = {
        name: value for name, value in boundary.get("compactMetadata", {}).items() if name not in LINKS
    }
    return boundary | {"compactMetadata": metadata, "logicalParentUuid": None}


def as_record(message: Json) -> Json:
    """A chat message that no transcript holds: a question, or a sampled look-up and its result."""
    text = text_of(message["content"])
    blocks: list[Json] = [{"type": "text", "text": text}] if text else []
    if message["role"] == "tool":
        blocks = [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text}]
    for call in message.get("tool_calls", ()):
        name, arguments = call["function"]["name"], loads(call["function"]["arguments"].encode())
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    role, uuid = "assistant" if message["role"] == "assistant" else "user", str(uuid4())
    own = {"id": f"msg_{uuid}", "type": "message"} if role == "assistant" else {}
    return {"type": role, "uuid": uuid, "message": {"role": role, "content": blocks, **own}}


def held_back(records: list[Json]) -> tuple[list[Json], str | list[Json]]:
    """The copy without its last prompt or batch of results, and that content. Sending it starts the turn."""
    start = max((place for place, record in enumerate(records) if record["type"] == "assistant"), default=-1)
    users = [place for place in range(start + 1, len(records)) if records[place]["type"] == "user"]
    if not users:
        raise CannotResume("no prompt or result awaits an answer there")
    contents = [records[place]["message"]["content"] for place in users]
    blocks = [[{"type": "text", "text": each}] if isinstance(each, str) else each for each in contents]
    if any(block["type"] == "tool_result" for each in blocks for block in each):
        content: str | list[Json] = [block for each in blocks for block in each]
    else:
        users, content = users[-1:], contents[-1]
    if any(_COMMAND.match(block.get("text", "")) for each in blocks[-len(users) :] for block in each):
        raise CannotResume("it would run the last message as a slash command")
    return [record for place, record in enumerate(records) if place not in users], content
