"""The requests that recent versions record: they give the system prompt, the tools and a check."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import groupby
from typing import Any

from ledger.codec import Json
from ledger.events import text_of
from ledger.formats.chat import entries, tool_schema
from ledger.importers.claude_code.content import message_of, response_of
from ledger.importers.source import Record

KEYS = {"api-request": "id", "api-request-shape": "shapeHash", "api-request-blob": "hash"}


@dataclass
class Checked:
    request: str
    messages: int
    records: int
    matched: bool


@dataclass
class Requests:
    offsets: dict[str, int] = field(default_factory=dict)
    """Each request, shape and blob, by its id or hash."""
    checked: Checked | None = None
    """The latest check. A request that extends that one needs only its new messages checked."""

    def read(self, record: Record) -> None:
        self.offsets[str(record.value.get(KEYS[record.value["type"]]))] = record.offset

    def find(self, record: Record, key: Any) -> Json | None:
        offset = self.offsets.get(key) if isinstance(key, str) else None
        return None if offset is None else record.at(offset).value

    def matches(self, record: Record, request: Json, shown: list[int]) -> bool:
        """Whether the records at the offsets `shown` make up exactly the messages of the request."""
        earlier, self.checked = self.checked, None
        try:
            keep, tail = int(request["keep"]), list(request["tail"])
            if earlier and (request.get("base"), keep) == (earlier.request, earlier.messages):
                matched = earlier.matched and self._same(record, tail, shown[earlier.records :])
            else:
                matched = self._same(record, self._hashes(record, request), shown)
        except (AttributeError, LookupError, TypeError, ValueError):
            return False  # These records are undocumented, and a change in them must not cost the response.
        self.checked = Checked(str(request["id"]), keep + len(tail), len(shown), matched)
        return matched

    def _hashes(self, record: Record, request: Json) -> list[str]:
        chain = {request["id"]: request}
        while request["keep"]:
            base = self.find(record, request["base"])
            if base is None or base["id"] in chain:
                raise LookupError("the base request is missing")
            request = chain[base["id"]] = base
        hashes: list[str] = []
        for link in reversed(chain.values()):
            hashes[link["keep"] :] = link["tail"]
        return hashes

    def _same(self, record: Record, hashes: list[str], offsets: list[int]) -> bool:
        ours = _merged(record.at(offset).value for offset in offsets)[::-1]
        for hash in hashes:
            if blob := self.find(record, hash):
                sent = blob["message"]
                if sent["content"] and not (ours and _meaning(ours.pop()) == _meaning(sent)):
                    return False
            elif not ours or _hash(ours.pop()) != hash:
                return False
        return not ours


def settings_of(shape: Json) -> Json:
    system, tools = shape.get("system"), shape.get("tools")
    blocks = system if isinstance(system, list) else [{"type": "text", "text": system}]
    return {
        "system": "\n\n".join(text_of([block]) for block in blocks),
        "tools": [tool_schema(tool) for tool in tools if isinstance(tool, dict)]
        if isinstance(tools, list)
        else [],
    }


def _merged(values: Iterable[Json]) -> list[Json]:
    """Records as the runtime sends them: one message for a response, and one for neighbours of a role."""
    messages: list[Json] = []
    responses: dict[str, Json] = {}
    for value in values:
        if (message := message_of(value)) is None:
            continue
        role, content = message["role"], message["content"]
        fresh = {"role": role, "content": []}
        if role == "assistant":
            target = responses.setdefault(response_of(value), fresh)
        else:
            target = messages[-1] if messages and messages[-1]["role"] == role else fresh
        if target is fresh:
            messages.append(fresh)
        target["content"] += [{"type": "text", "text": content}] if isinstance(content, str) else content
    return messages


def _hash(message: Json) -> str:
    return sha256(
        json.dumps(message, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    ).hexdigest()


def _meaning(message: Json) -> list[Any]:
    return [message["role"], *(part for entry in entries(message) for part in _parts(entry.data))]


def _parts(data: Json) -> Iterator[Any]:
    """An event's content, apart from how text is cut into blocks and the white space where they join."""
    if "role" not in data:
        yield data
    elif isinstance(data["content"], str):
        yield data["content"].split()
    else:
        for is_text, run in groupby(data["content"], key=lambda part: part["type"] == "text"):
            parts = list(run)
            yield text_of(parts).split() if is_text else parts
