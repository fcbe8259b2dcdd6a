"""One session's tree of records as a linear log.

File order is the order of the conversation. Parent links matter only where a prompt hangs off an earlier
record, which is a rewind: parallel tool results fork the tree too, so a walk along parents would lose them.
"""

from dataclasses import dataclass, field

from ledger.codec import Json
from ledger.events import text_of
from ledger.formats.chat import Entry
from ledger.importers.claude_code import requests
from ledger.importers.claude_code.compaction import Boundary, clearing
from ledger.importers.claude_code.content import COMMANDS, approval_of, entries_of, message_of, response_of
from ledger.importers.claude_code.queue import Queue
from ledger.importers.claude_code.responses import Responses
from ledger.importers.reader import Events, SessionReader, fields, fingerprint, text
from ledger.importers.source import Record

TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
ECHOES = ("file-history-snapshot", "last-prompt", "tools-used", "atis-latch")
START = -1


@dataclass
class Transcript(SessionReader):
    offsets: dict[str, int] = field(default_factory=dict)
    """Where each record is, by its uuid."""
    marks: dict[str, int] = field(default_factory=dict)
    """The record whose event a rewind to a uuid goes back to, where that is another than its own."""
    results: dict[str, int] = field(default_factory=dict)
    """The record with each call's result."""
    mark: int = START
    """The record that gave the latest event."""
    floor: int = START
    """The latest prompt, response or compaction. A prompt that continues from before it is a rewind."""
    shown: list[int] = field(default_factory=list)
    """The records in the context, in order."""
    inline: set[int] = field(default_factory=set)
    """Records that became part of a compaction, and so have no event."""
    held: list[int] = field(default_factory=list)
    """Input whose order is settled only when it is sent, or that waits with `boundary` for the summary."""
    boundary: int | None = None
    compaction: str | None = None
    """The id of the latest compaction, until a response follows it."""
    reorders: bool = False
    """Whether this version records its requests. Such versions move attachments when they send them."""
    records_grants: bool | None = None
    queue: Queue = field(default_factory=Queue)
    responses: Responses = field(default_factory=Responses)

    def begin(self, record: Record, about: Json) -> Events:
        yield self.event(record, f"{record.value['uuid']}:session", "session", about)
        yield from self.config(record, f"{record.value['uuid']}:start", missing=self.responses.missing)

    def inherit(self, reference: Record, events: list[Json] | None) -> Events:
        """Begin with a copy of the parent's events, or say that they are missing."""
        id, value = _content_id(reference), reference.value
        origin = {"session": value["parentSessionId"], "at": text(value.get("parentLastUuid"))}
        yield self.event(reference, f"{id}:fork", "session", {"forked_from": origin})
        yield from (event | {"session": self.session} for event in events or ())
        self.responses.lacks_history, self.settings = events is None, {}
        yield from self.config(reference, id, missing=self.responses.missing)

    def continued_by(self, value: Json) -> bool:
        links = (value["uuid"], value.get("parentUuid"), value.get("logicalParentUuid"))
        return any(link in self.offsets for link in links if isinstance(link, str))

    def read(self, record: Record) -> Events:
        value = record.value
        uuid = text(value.get("uuid"))
        if uuid is None:
            yield from self._bookkeeping(record)
            return
        is_progress = value.get("type") == "progress"
        found = [] if is_progress else entries_of(value)
        if (earlier := self.offsets.setdefault(uuid, record.offset)) == record.offset:
            if not is_progress:
                yield from self._linked(record, found)
            if self.mark != record.offset:
                self.marks[uuid] = self.mark
            if uuid in self.responses.awaited:
                self.responses.awaited.remove(uuid)
                yield from self.config(record, f"{uuid}:kept", missing=self.responses.missing)
            return
        first, parent = record.at(earlier).value, str(value.get("parentUuid"))
        if value.get("type") not in ("user", "assistant") and parent != str(first.get("parentUuid")):
            # A hook's record keeps its id when it is written again. What follows continues from here.
            self.marks[uuid] = self.marks.get(parent, self.offsets.get(parent, self.mark))
        if message_of(value) != message_of(first):
            yield from self._once(record, "other", value)  # Two records claim one id. The first stands.

    def _bookkeeping(self, record: Record) -> Events:
        value, kind = record.value, str(record.value.get("type"))
        if kind in requests.KEYS or kind == "api-request-route":
            self.reorders = True
            if kind in requests.KEYS:
                self.responses.requests.read(record)
            if kind == "api-request" and self.boundary is None:
                yield from self._release(record)
        elif kind == "queue-operation":
            if value.get("operation") != "enqueue" or self._is_new(record):
                self.queue.read(record)
        elif title := text(value.get(TITLES.get(kind, ""))):
            yield from self._once(record, "session", {"title": title})
        elif kind not in ECHOES:
            yield from self._once(record, "other", value)

    def _once(self, record: Record, type: str, data: Json) -> Events:
        if id := self._is_new(record):
            yield self.event(record, id, type, data)

    def _is_new(self, record: Record) -> str | None:
        """An id for a record that has none, unless the same record came before."""
        if (id := _content_id(record)) in self.offsets:
            return None
        self.offsets[id] = record.offset
        return id

    def _linked(self, record: Record, found: list[Entry]) -> Events:
        value, kind = record.value, record.value.get("type")
        if value.get("subtype") == "compact_boundary":
            yield from self._settle(record)
            self.boundary = record.offset
        elif value.get("isCompactSummary") and kind == "user":
            yield from self._release(record) if self.boundary is None else ()
            self.held.append(record.offset)
            yield from self._compact(record)
        elif kind == "attachment" or (
            found and kind == "user" and all(entry.type == "message" for entry in found)
        ):
            yield from self._input(record, found)
        elif found and kind in ("user", "assistant"):
            if self.held or self.boundary is not None:
                yield from self._settle(record)
            yield from self._response(record, found) if kind == "assistant" else self._results(record, found)
            yield from self._show(record, found)
        else:
            yield from self._release(record) if self.boundary is None else ()
            if value.get("subtype") == "microcompact_boundary":
                self.responses.edited()
                yield from self._show(record, [Entry("edit", clearing(record, self.results))])
            else:
                yield from self._show(record, found)

    def _input(self, record: Record, found: list[Entry]) -> Events:
        """A prompt, or text that the runtime adds."""
        value = record.value
        is_user = value["type"] == "user"
        if self.queue.repeated(
            value["message"]["content"] if is_user else fields(value.get("attachment")).get("prompt")
        ):
            return
        if is_user:
            typed = found[0].as_message["origin"] == "human"
            if self.boundary is not None and not value.get("isMeta"):
                yield from self._compact(record)
            if typed and not self.reorders:
                self.queue.turn_began()
                yield from self._queued(record)
            # After a compaction, the runtime writes the command that asked for it.
            if typed or (
                not self.compaction and text_of(found[0].as_message["content"]).startswith(COMMANDS)
            ):
                yield from self._follow_parent(record)
        if self.reorders or self.boundary is not None:
            self.held.append(record.offset)
        else:
            yield from self._show(record, found)

    def _follow_parent(self, record: Record) -> Events:
        uuid, parent = record.value["uuid"], record.value.get("parentUuid", "")
        mark = START if parent is None else self.marks.get(str(parent))
        mark = self.offsets.get(str(parent)) if mark is None else mark
        if mark is None or mark >= self.floor:  # A parent that was never written means the previous record.
            return
        yield from self._release(record)
        yield self.rewind(record, f"{uuid}:rewind", None if mark == START else record.at(mark).value["uuid"])
        while self.shown and self.shown[-1] > mark:
            self.shown.pop()
        self.mark = self.floor = mark
        self.compaction = None
        self.responses.reset(config=True)
        if mark == START:
            yield from self.config(record, uuid, missing=self.responses.missing)

    def _response(self, record: Record, found: list[Entry]) -> Events:
        if self.responses.begins(response_of(record.value), record.offset):
            if self.queue.items:
                yield from self._queued(record)
            self.floor, self.compaction = record.offset, None
            settings, exact = self.responses.request(record, self.shown)
            yield from self.config(record, record.value["uuid"], **settings)
            if exact:
                found[0].as_message["exact"] = True
        if usage := self.responses.new_usage(record.value["message"]):
            found[0].as_message["usage"] = usage

    def _queued(self, record: Record) -> Events:
        for queued in map(record.at, self.queue.take_due()):
            self.shown.append(queued.offset)
            yield from self.events(queued, _content_id(queued), entries_of(queued.value))

    def _results(self, record: Record, found: list[Entry]) -> Events:
        value = record.value
        if not self.reorders:  # Those versions give queued text a record of its own when they send it.
            self.queue.moment_passed()
        for place, (kind, data) in enumerate(found):
            if kind != "tool_result":
                continue
            self.results[data["call_id"]] = record.offset
            # One call that ran with no decision on record means that a missing grant proves nothing.
            if self.records_grants is None and ("permissionDecision" in value or not data.get("is_error")):
                self.records_grants = "permissionDecision" in value
                if self.records_grants:
                    yield self.event(record, f"{value['uuid']}:grants", "session", {"records_grants": True})
            if approval := approval_of(value, data):
                yield self.event(record, f"{value['uuid']}:approval:{place}", "approval", approval)

    def _show(self, record: Record, found: list[Entry]) -> Events:
        """Write a record's events. One that says nothing to the model is kept as it is."""
        value = record.value
        self.mark = record.offset
        if found and found[0].type != "edit":
            self.shown.append(record.offset)
            if value["type"] == "user" and found[0].type == "message":
                self.floor = record.offset
            if self.compaction and _from_start_hook(fields(value.get("attachment"))):
                found[0].as_message["restores"] = self.compaction
        return self.events(record, value["uuid"], found or [Entry("other", value)])

    def _settle(self, record: Record) -> Events:
        yield from self._release(record) if self.boundary is None else self._compact(record)

    def _release(self, record: Record) -> Events:
        if not self.held:
            return
        held, self.held = [record.at(offset) for offset in self.held], []
        for one in sorted(held, key=_sending_order):
            yield from self._show(one, entries_of(one.value))
        # A rewind to a record before the last prompt must not keep that prompt, so it keeps its older mark.
        last_prompt = max((one.offset for one in held if one.value["type"] == "user"), default=START)
        self.floor = min(self.floor, self.mark)
        for one in held:
            if one.offset >= last_prompt:
                self.marks[one.value["uuid"]] = self.mark

    def _compact(self, record: Record) -> Events:
        """Close the boundary. A summary may lack its boundary, and a boundary its summary."""
        start, self.boundary = record if self.boundary is None else record.at(self.boundary), None
        held, self.held = sorted((record.at(offset) for offset in self.held), key=_sending_order), []
        boundary, written = Boundary(start, self.offsets, self.shown), [one.offset for one in held]
        self.inline.update(written)
        self.shown = boundary.kept + written if boundary.keeps_prefix else written + boundary.kept
        self.compaction = start.value["uuid"]
        self.mark = self.floor = start.offset
        for uuid in (start.value["uuid"], *(one.value["uuid"] for one in held), *boundary.tail):
            self.marks[uuid] = start.offset
        self.responses.reset()
        yield self.event(start, start.value["uuid"], "compaction", boundary.data(self.shown, self.inline))
        self.responses.awaited = set(boundary.unknown)
        yield from self.config(start, start.value["uuid"], missing=self.responses.missing)


def _content_id(record: Record) -> str:
    return f"{fingerprint(record.value):016x}"


def _sending_order(record: Record) -> int:
    """Attachments in the user's role go before the user's own messages, and the others after them."""
    if record.value["type"] == "user":
        return 1
    message = message_of(record.value)
    return 3 if message is None else 0 if message["role"] == "user" else 2


def _from_start_hook(attachment: Json) -> bool:
    return (
        attachment.get("type") == "hook_additional_context" and attachment.get("hookEvent") == "SessionStart"
    )
