"""One session's messages as a linear log. A record is a whole session, since OpenCode changes it in place."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ledger.codec import Json
from ledger.formats.chat import Entry
from ledger.importers.opencode.content import (
    ASKED_TO_COMPACT,
    Named,
    prompt_entries,
    response_entries,
    result_id,
)
from ledger.importers.opencode.database import PATTERN
from ledger.importers.reader import Events, Reader, count, fields, fingerprint, present, text
from ledger.importers.source import Record

CLEARED = "[Old tool result content cleared]"
NO_PROMPT = "the system prompt, the tools and AGENTS.md, which OpenCode does not record"


@dataclass
class OpenCode(Reader):
    format = "opencode"
    rewrites = True

    @staticmethod
    def recognises(value: Json) -> bool:
        return str(fields(value.get("info")).get("id")).startswith("ses") and isinstance(
            value.get("messages"), list
        )

    @staticmethod
    def folders() -> list[Path]:
        folder = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser() / "opencode"
        return [folder / name] if (name := os.environ.get("OPENCODE_DB")) else sorted(folder.glob(PATTERN))

    def read(self, record: Record) -> Events:
        info, messages = record.value["info"], _settled(record.value["messages"])
        if not messages:
            return

        def event(named: Named, time: object = None) -> Json:
            id, (type, data) = named
            seconds = (milliseconds := count(time)) and milliseconds / 1000
            return {"session": info["id"], "id": id, "type": type, "time": seconds, "data": data}

        about = present(
            agent="opencode",
            labels=present(cwd=text(info.get("directory")), version=text(info.get("version"))),
            parent=(parent := text(info.get("parentID"))) and {"session": parent},
            records_grants=False,
        )
        yield event(("session", Entry("session", about)), fields(info.get("time")).get("created"))
        yield event(("session:config", Entry("config", {"missing": [NO_PROMPT]})))
        conversation = _Conversation(messages)
        for message in messages:
            time = fields(message["info"].get("time")).get("created")
            yield from (event(named, time) for named in conversation.read(message["info"], message["parts"]))
        if title := text(info.get("title")):  # Last, since it changes.
            yield event((f"{fingerprint(title):016x}", Entry("session", {"title": title})))


class _Conversation:
    def __init__(self, messages: list[Json]) -> None:
        self._summarised = {each["info"].get("parentID") for each in messages if _is_summary(each["info"])}
        self._requests: dict[str, Json] = {}
        """The part that asked for each compaction, by its message's id."""
        self._sent: dict[str, list[str]] = {}
        """For each message so far, the events that stand for it in a context."""
        self._cleared: dict[str, int] = {}
        """When each result was cleared, until a response comes after that."""
        self._model: str | None = None

    def read(self, info: Json, parts: list[Json]) -> Iterator[Named]:
        id = info["id"]
        if id in self._summarised:
            self._requests[id] = next((part for part in parts if part["type"] == "compaction"), {})
            return
        if _is_summary(info):
            yield id, self._compaction(info, parts)
            return
        if info["role"] == "user":
            found = list(prompt_entries(parts))
        else:
            yield from self._before_response(info)
            found = list(response_entries(info, parts))
        self._sent[id] = [own for own, entry in found if entry.type not in ("approval", "other")]
        for part in parts:
            if time := count(fields(fields(part.get("state")).get("time")).get("compacted")):
                self._cleared[result_id(part)] = time
        yield from found

    def _before_response(self, info: Json) -> Iterator[Named]:
        if (model := text(info.get("modelID"))) != self._model:
            self._model = model
            yield f"{info['id']}:config", Entry("config", present(model=model))
        began = count(fields(info.get("time")).get("created")) or 0
        if targets := [id for id, time in self._cleared.items() if time <= began]:
            self._cleared = {id: time for id, time in self._cleared.items() if time > began}
            yield f"{info['id']}:cleared", Entry("edit", {"targets": targets, "content": CLEARED})

    def _compaction(self, info: Json, parts: list[Json]) -> Entry:
        """The question and its answer, and then the latest messages, which are kept."""
        request, order = self._requests.get(info["parentID"], {}), list(self._sent)
        start = request.get("tail_start_id")
        kept = (
            [id for message in order[order.index(start) :] for id in self._sent[message]]
            if start in self._sent
            else []
        )
        summary = "".join(part["text"] for part in parts if part["type"] == "text")
        self._sent[info["parentID"]] = [f"{info['id']}#0", f"{info['id']}#1"]
        written = [{"role": "user", "content": ASKED_TO_COMPACT}, {"role": "assistant", "content": summary}]
        trigger = "auto" if request.get("auto") else "manual"
        return Entry("compaction", {"context": [*written, *({"ref": id} for id in kept)], "trigger": trigger})


def _is_summary(info: Json) -> bool:
    return info.get("summary") is True and bool(info.get("finish")) and not info.get("error")


def _settled(messages: list[Json]) -> list[Json]:
    """Without a response that is being written, and a compaction that has no summary yet."""
    latest = max(
        (place for place, each in enumerate(messages) if each["info"]["role"] == "assistant"), default=-1
    )
    info = messages[latest]["info"] if latest >= 0 else {}
    if info and not (fields(info.get("time")).get("completed") or info.get("error")):
        return _settled_prompts(messages[:latest])
    return _settled_prompts(messages)


def _settled_prompts(messages: list[Json]) -> list[Json]:
    end = len(messages)
    for place in reversed(range(len(messages))):
        if messages[place]["info"]["role"] != "user":
            break
        parts = messages[place]["parts"]
        end = place if not parts or any(part["type"] == "compaction" for part in parts) else end
    return messages[:end]
