"""One session's history, with its compactions and rollbacks."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ledger.codec import Json, dumps
from ledger.events import text_of
from ledger.formats.chat import Entry
from ledger.formats.sealed import encrypted
from ledger.importers.codex.content import entry_of, is_summary, tools_of
from ledger.importers.reader import Events, SessionReader, count, fields, fingerprint, present, text
from ledger.importers.source import Record

ECHOES = frozenset(
    {
        "agent_message",
        "agent_reasoning",
        "agent_reasoning_raw_content",
        "context_compacted",
        "exec_command_end",
        "item_completed",
        "item_started",
        "mcp_tool_call_end",
        "patch_apply_end",
        "task_complete",
        "thread_settings_applied",
        "user_message",
    }
)
"""What the interface was told of items that are in the history anyway."""
UNRECORDED = {
    "system": "the system prompt, which this rollout does not record",
    "tools": "the tools' schemas, which this rollout does not record",
}
NO_CHAT_FORM = "items that have no form in a chat, such as the provider's own web search"
NO_HISTORY = "the history that this rollout continues, whose file was not found"
KEPT_USER_BYTES = 80_000
"""Where a compaction lists no history, Codex keeps the latest user messages up to about 20,000 tokens."""


@dataclass
class TurnStart:
    before: str | None
    """The event that a rollback of this turn returns to."""
    prompt: str
    size: int


class Mark(NamedTuple):
    """How things stood after an event."""

    event: str | None
    turns: int
    missing: list[str]


@dataclass
class RolloutFile(SessionReader):
    seen: dict[str, int] = field(default_factory=dict)
    """How often each record has come."""
    copies: dict[str, int] = field(default_factory=dict)
    """How many events have each content, and the id of each. A compaction repeats content, not ids."""
    repeating: bool = False
    """The header came again, so the file was appended to itself."""
    turns: list[TurnStart] = field(default_factory=list)
    response: str | None = None
    effort: str | None = None
    compaction: str | None = None
    """The latest, until the model or the person next speaks."""
    tokens: int | None = None
    system: int | None = None
    """The fingerprint of the system prompt, which the history may repeat."""
    missing: list[str] = field(default_factory=lambda: list(UNRECORDED.values()))

    def read(self, record: Record) -> Events:
        kind, payload = record.value.get("type"), fields(record.value.get("payload"))
        key = f"{fingerprint(record.value):x}"
        times = self.seen.get(key) or 0
        self.repeating = times > 0 and (self.repeating or kind == "session_meta")
        if self.repeating:
            return
        self.seen[key] = times + 1
        id = f"{fingerprint([key, times]):016x}"
        match kind, payload:
            case "session_meta", _ if self.last is None:
                yield from self._begin(record, id, payload)
            case "response_item", _ if not is_summary(record.value):
                yield from self._item(record, id, payload)
            case "compacted", _:
                yield from self._compact(record, id, payload)
            case "turn_context", _:
                self.effort = text(payload.get("effort"))
                yield from self.config(record, id, model=text(payload.get("model")), missing=self.missing)
            case "event_msg", {"type": "thread_rolled_back"}:
                turns = int(payload["num_turns"])
                if undone := self.turns[-turns:] if turns > 0 else []:
                    self.response, self.turns = None, self.turns[:-turns]
                    yield self.rewind(record, id, undone[0].before)
            case "event_msg", {"type": "token_count"}:
                usage = fields(fields(payload.get("info")).get("last_token_usage"))
                self.tokens = count(usage.get("total_tokens")) or self.tokens
            case "event_msg", {"type": "task_started"}:
                self.response = None
            case "event_msg", {"type": str(echo)} if echo in ECHOES:
                pass
            case "session_meta" | "response_item" | "token_usage_record", _:
                pass  # A parent's header, a summary that its compaction repeats, or a running total.
            case _:
                yield self.event(record, id, "other", record.value)

    def mark(self) -> Mark:
        return Mark(self.last, len(self.turns), self.missing)

    def go_back(self, record: Record, id: str, mark: Mark) -> Json:
        self.response, self.turns, self.missing = None, self.turns[: mark.turns], mark.missing
        return self.rewind(record, id, mark.event)

    def lacks_history(self, header: Record) -> Events:
        self.missing = [*self.missing, NO_HISTORY]
        return self._learn(header, f"{fingerprint(header.value):016x}:lacks")

    def _begin(self, record: Record, id: str, meta: Json) -> Events:
        origin = text(meta.get("forked_from_id"))
        parent = spawned_by(meta)
        about = present(
            agent="codex",
            labels=present(cwd=text(meta.get("cwd")), version=text(meta.get("cli_version"))),
            forked_from=origin and {"session": origin},
            parent=parent and {"session": parent},
            records_grants=False,
        )
        yield self.event(record, id, "session", about)
        system = text(fields(meta.get("base_instructions")).get("text"))
        self.system = fingerprint(system)
        yield from self._learn(record, id, system=system)

    def _learn(self, record: Record, id: str, **settings: object) -> Events:
        found = [UNRECORDED[name] for name, value in settings.items() if value is not None]
        self.missing = [line for line in self.missing if line not in found]
        yield from self.config(record, id, missing=self.missing, **settings)

    def _item(self, record: Record, id: str, item: Json) -> Events:
        if item.get("type") == "additional_tools":
            yield from self._learn(record, id, tools=tools_of(item))
            return
        if item.get("type") == "compaction":
            yield from self._compact(record, id, {"replacement_history": [item]})
            return
        entry = entry_of(item)
        if entry is None:
            if (
                item.get("type") != "ghost_snapshot" and NO_CHAT_FORM not in self.missing
            ):  # That one is not sent.
                self.missing = [*self.missing, NO_CHAT_FORM]
                yield from self._learn(record, id)
            yield self.event(record, id, "other", record.value)
        elif not self._is_system(entry):
            if self.compaction and _is_from_hook(item):
                entry.as_message["restores"] = self.compaction
            key = _content_key(entry)
            copies = self.copies.get(key) or 0
            self.copies[key], self.copies[f"{key}/{copies}"] = copies + 1, int(id, 16)
            yield from self._entry(record, id, entry)

    def _entry(self, record: Record, id: str, entry: Entry) -> Events:
        kind, data = entry
        # No record marks a model call: one starts at the first item that the model made after any input.
        if kind == "tool_call" or data.get("role") == "assistant":
            self.response = data["response_id"] = self.response or id
            data |= present(reasoning_effort=self.effort)
        else:
            self.response = None
        if self.response or data.get("origin") == "human":
            self.compaction = None
        if data.get("origin") == "human":
            self.turns.append(TurnStart(self.last, id, len(text_of(data["content"]))))
        if kind == "tool_result" and _is_refusal(text_of(data["content"])):
            denial = {"state": "denied", "call_id": data["call_id"], "by": "user"}
            yield self.event(record, f"{id}:approval", "approval", denial)
        yield self.event(record, id, kind, data)

    def _compact(self, record: Record, id: str, compacted: Json) -> Events:
        history = compacted.get("replacement_history")
        if history is None:
            context = [*self._recent_prompts(), {"role": "user", "content": compacted["message"]}]
        else:
            for item in history:
                if item.get("type") == "additional_tools":
                    yield from self._learn(record, id, tools=tools_of(item))
            used = Counter[str]()
            context = [found for item in reversed(history) if (found := self._kept(item, used))][::-1]
        self.response, self.compaction = None, id
        yield self.event(record, id, "compaction", present(context=context, tokens_before=self.tokens))

    def _kept(self, item: Json, used: Counter[str]) -> Json | None:
        """An item of the new history: the latest event with its content that is not yet taken, if any."""
        if "compaction" in str(item.get("type")):  # Versions differ in what they call it.
            return {"opaque": True} | encrypted(item)
        entry = entry_of(item)
        if entry is None or self._is_system(entry):
            return None
        key = _content_key(entry)
        used[key] += 1
        earlier = self.copies.get(f"{key}/{(self.copies.get(key) or 0) - used[key]}")
        if earlier is not None:
            return {"ref": f"{earlier:016x}"}
        if entry.type == "message":
            return {"role": entry.as_message["role"], "content": entry.as_message["content"]}
        return {
            "role": "assistant" if entry.type == "tool_call" else "user",
            "content": dumps(entry.data).decode(),
        }

    def _recent_prompts(self) -> list[Json]:
        kept, room = [], KEPT_USER_BYTES
        for turn in reversed(self.turns):
            if room <= 0:
                break
            kept.append({"ref": turn.prompt})
            room -= max(turn.size, 1)
        return kept[::-1]

    def _is_system(self, entry: Entry) -> bool:
        return (
            entry.as_message.get("role") == "developer"
            and fingerprint(text_of(entry.as_message["content"])) == self.system
        )


def _content_key(entry: Entry) -> str:
    return f"{fingerprint([entry.data.get(name) for name in ('role', 'call_id', 'content', 'arguments')]):x}"


def _is_from_hook(item: Json) -> bool:
    about = fields(item.get("internal_chat_message_metadata_passthrough"))
    return item.get("type") == "message" and about.get("content_item_kinds") == ["hooks.additional_context"]


def _is_refusal(output: str) -> bool:
    # A refusal is the whole output. In a long one, the words are part of something that a command printed.
    return len(output) < 500 and "rejected by user" in output


def spawned_by(meta: Json) -> str | None:
    match meta.get("source"):
        case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
            return parent
    return None
