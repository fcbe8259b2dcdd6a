"""One session's tree of entries as a linear log."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ledger.codec import Json
from ledger.events import text_of
from ledger.formats.chat import Entry, tool_schema
from ledger.importers.pi.content import content_of, entries_of, is_unsent
from ledger.importers.reader import Events, SessionReader, count, fingerprint, ids_for, present, text
from ledger.importers.source import Record

SUMMARY = (
    "The conversation history before this point was compacted into the following summary:\n\n"
    "<summary>\n{}\n</summary>"
)
NO_PROMPT = "the system prompt and the tools, which this version of pi does not record"
ROOT = -1


@dataclass
class Tree(SessionReader):
    """Every entry gives an event with the entry's id, so a branch is a rewind to its parent."""

    offsets: dict[str, int] = field(default_factory=dict)
    ids: dict[str, int] = field(default_factory=dict)
    """Version 1 has no ids, so an entry is named for its place: here, by its offset."""
    parents: dict[str, int] = field(default_factory=dict)
    """The offset of each entry's parent."""
    prompts: dict[str, int] = field(default_factory=dict)
    """For each entry, the latest entry on its path that sets the system prompt."""
    responses: dict[str, int] = field(default_factory=dict)
    """The entry that first had each response id."""
    efforts: dict[int, str] = field(default_factory=dict)
    """The thinking level that each entry set, by its offset."""
    effort: str | None = None
    leaf: int = ROOT
    place: int = 0

    def begin(self, record: Record) -> Events:
        self.place = 0
        if self.last is None:
            self._set_effort(ROOT, record.value)
            labels = present(cwd=text(record.value.get("cwd")))
            about = present(
                agent="pi", labels=labels, forked_from=_origin(record.value), records_grants=False
            )
            yield self.event(record, "session", "session", about)
            yield from self.config(
                record, "session", model=text(record.value.get("modelId")), missing=[NO_PROMPT]
            )

    def read(self, record: Record) -> Events:
        value = record.value
        self.place += 1
        id = text(value.get("id")) or f"entry-{self.place}"
        if (earlier := self.offsets.get(id)) is not None:
            if _body(value) != _body(record.at(earlier).value):  # Two entries claim one id. The first stands.
                yield self.event(record, f"{fingerprint(value):016x}", "other", value)
            return
        found = entries_of(value, id)
        response = found[0].as_message.get("response_id") if found else None
        if response and self.responses.setdefault(response, record.offset) != record.offset:
            # Some servers repeat their ids, which would join two responses into one.
            found = [Entry(kind, data | {"response_id": id}) for kind, data in found]
        yield from self._follow_parent(record, id)
        sets_prompt = _system_message(value) is not None
        self.offsets[id], self.ids[str(record.offset)] = record.offset, self.place
        self.parents[str(record.offset)] = self.leaf
        self.prompts[str(record.offset)] = record.offset if sets_prompt else self._prompt_at(self.leaf)
        self.leaf = record.offset
        self._set_effort(record.offset, value)
        if response and self.effort:
            found = [Entry(kind, data | {"reasoning_effort": self.effort}) for kind, data in found]
        if sets_prompt:
            yield from self.config(record, id, missing=[], **self._prompt(record))
        if is_unsent(value):  # The runtime keeps a failed response in the file, and never sends it again.
            before = self.last
            yield from self.events(record, f"{id}:unsent", found)
            yield self.event(record, id, "rewind", {"to": before})
            return
        if found and value["type"] == "message":
            yield from self.config(record, id, model=text(value["message"].get("model")))
        yield from self.events(record, id, found or self._effects(record))

    def _set_effort(self, offset: int, value: Json) -> None:
        if level := text(value.get("thinkingLevel")):
            self.effort = self.efforts[offset] = "none" if level == "off" else level

    def _follow_parent(self, record: Record, id: str) -> Events:
        parent = record.value.get("parentId", "")
        offset = ROOT if parent is None else self.offsets.get(str(parent))
        # A parent that was never written means the previous entry.
        if offset is not None and offset != self.leaf:
            self.leaf = offset
            on_path = chain(
                [offset], self._ancestors(offset, 0) if self.efforts and offset != ROOT else (), [ROOT]
            )
            self.effort = next(filter(None, map(self.efforts.get, on_path)), None)
            yield self.rewind(record, f"{id}:rewind", parent)
            if parent is None:
                yield from self.config(record, f"{id}:start", missing=[NO_PROMPT])

    def _effects(self, record: Record) -> list[Entry]:
        """The events for an entry that is no message."""
        match record.value:
            case {"type": "compaction", "summary": str(summary)}:
                tokens = count(record.value.get("tokensBefore"))
                data = present(summary=SUMMARY.format(summary), keep=self._kept(record), tokens_before=tokens)
                return [Entry("compaction", data)]
            case {"type": "context_edit", "targetId": str(target), "replacement": replacement}:
                return self._edits(record, target, replacement)
            case {"type": "session_info", "name": str(title)}:
                return [Entry("session", {"title": title})]
            case {"type": "message", "message": {"role": "system"}}:
                return [Entry("other", {"type": "system"})]  # Its text is in the config event before it.
        return [Entry("other", record.value)]

    def _kept(self, record: Record) -> list[str]:
        first = str(
            record.value.get("firstKeptEntryId") or f"entry-{record.value.get('firstKeptEntryIndex')}"
        )
        start = self.offsets.get(first)
        if start is None:
            return [first]  # It resolves to nothing, so contexts say that something is missing.
        path = list(self._ancestors(record.offset, start))
        if start not in path[-1:]:
            return []
        return [id for offset in reversed(path) for id, _ in self._sent(record.at(offset))]

    def _edits(self, record: Record, target: str, replacement: Json | None) -> list[Entry]:
        """New content takes the place of a response's calls too."""
        offset = self.offsets.get(target)
        sent = [(target, "message")] if offset is None else self._sent(record.at(offset))
        hidden = [id for id, kind in sent if replacement is None or kind == "tool_call"]
        edits: list[Json] = [{"targets": hidden}] if hidden or replacement is None else []
        if replacement is not None:
            replaced = [id for id, _ in sent if id not in hidden]
            edits.append({"targets": replaced, "content": content_of(replacement["content"])})
        return [Entry("edit", edit) for edit in edits]

    def _sent(self, record: Record) -> list[tuple[str, str]]:
        """The id and type of each event that an earlier entry put into the context."""
        id = text(record.value.get("id")) or f"entry-{self.ids.get(str(record.offset))}"
        found = [] if is_unsent(record.value) else entries_of(record.value, id)
        return [(event, entry.type) for event, entry in zip(ids_for(id, found), found, strict=True)]

    def _ancestors(self, offset: int, oldest: int) -> Iterator[int]:
        while (offset := self._parent(offset)) >= oldest:
            yield offset

    def _parent(self, offset: int) -> int:
        return ROOT if (parent := self.parents.get(str(offset))) is None else parent

    def _prompt_at(self, offset: int) -> int:
        return ROOT if (found := self.prompts.get(str(offset))) is None else found

    def _prompt(self, record: Record) -> Json:
        """The system prompt and tools after this entry. A compaction states them; a message edits them."""
        changes = [record]
        while (
            changes[-1].value["type"] != "compaction"
            and (offset := self._prompt_at(self._parent(changes[-1].offset))) != ROOT
        ):
            changes.append(record.at(offset))
        said, sections, tools = [], dict[str, str | None](), dict[str, Json]()
        for message in (_system_message(change.value) or {} for change in reversed(changes)):
            said.append(text_of(message.get("content")))
            sections |= message.get("sections") or {}
            for tool in message.get("toolsRemoved") or ():
                tools.pop(tool["name"], None)
            tools |= {
                tool["name"]: tool_schema(tool | {"type": "function"})
                for tool in message.get("toolsAdded") or ()
            }
        return {
            "system": "\n\n".join(filter(None, [*said, *sections.values()])),
            "tools": list(tools.values()),
        }


def _system_message(value: Json) -> Json | None:
    match value:
        case {"type": "message", "message": {"role": "system"} as message} | {
            "type": "compaction",
            "systemMessage": dict() as message,
        }:
            return dict(message)
    return None


def _body(value: Json) -> Json:
    return {name: field for name, field in value.items() if name != "parentId"}


def _origin(header: Json) -> Json | None:
    """A fork names its parent's file, whose name ends with the session's id. The file is never opened."""
    file = text(header.get("parentSession") or header.get("branchedFrom"))
    return {"session": Path(file.replace("\\", "/")).stem.rpartition("_")[2]} if file else None
