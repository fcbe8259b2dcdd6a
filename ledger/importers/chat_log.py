"""OpenAI chat logs and Anthropic Messages logs: a conversation to a line, or a message to a line."""

from dataclasses import dataclass, field
from typing import Any

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.formats.chat import Entry, entries, tool_schema
from ledger.formats.parts import content_of
from ledger.importers.reader import Events, Reader, SessionReader, fingerprint, present, text
from ledger.importers.source import Record


@dataclass
class Conversation(SessionReader):
    messages: int = 0

    def begin(self, record: Record) -> Events:
        yield self.event(record, "session", "session", {"records_grants": False})

    def add(self, record: Record, message: Any) -> Events:
        id = f"m{self.messages}"
        self.messages += 1
        if isinstance(message, dict) and isinstance(message.get("role"), str):
            message = message | {"role": message["role"].strip().lower()}
        found = entries(message)
        if id == "m0" and message["role"] == "system" and "system" not in self.settings:
            yield from self.config(record, id, system=found[0].as_message.get("content"))
            return
        if message["role"] == "assistant":
            found = [_in_response(entry, id) for entry in found]
        yield from self.events(record, id, found)


@dataclass
class ChatLog(Reader):
    format = "chat"
    version = 2

    seen: dict[str, int] = field(default_factory=dict)
    """Each message's fingerprint, by session and place; and how often each conversation came."""
    loose: Conversation | None = None
    """The conversation of a file that has one message to a line."""

    @staticmethod
    def recognises(value: Json) -> bool:
        return isinstance(value.get("messages"), list) or ("role" in value and "content" in value)

    def read(self, record: Record) -> Events:
        if "role" in record.value:
            yield from self._message(record)
        elif isinstance(record.value.get("messages"), list):
            yield from self._conversation(record)
        else:
            raise BadInput("a conversation needs a list of `messages`")

    def _message(self, record: Record) -> Events:
        if self.loose is None:
            # Many such files open alike, and the rest is not yet known.
            self.loose = Conversation(_unnamed(ascii(record.source.path.resolve()), record.value))
            yield from self.loose.begin(record)
        yield from self.loose.add(record, record.value)

    def _conversation(self, record: Record) -> Events:
        log, messages = record.value, record.value["messages"]
        conversation = Conversation(self._name(log) if log.get("id") is None else str(log["id"]))
        self._check_continues(conversation.session, messages)
        yield from conversation.begin(record)
        settings = present(
            system=content_of(log.get("system")) or None,
            tools=[tool_schema(tool) for tool in log.get("tools") or ()] or None,
            model=text(log.get("model")),
        )
        yield from conversation.config(record, "start", **settings)
        faults = []
        for place, message in enumerate(messages):
            try:
                yield from conversation.add(record, message)
            except BadInput as error:
                faults.append(f"messages.{place}: {error}")
        if faults:
            raise BadInput("; ".join(faults[:3]) + (f"; and {len(faults) - 3} more" if faults[3:] else ""))

    def _name(self, log: Json) -> str:
        """A name from the content, so that a copy of the file is the same session and no other file is."""
        key = f"{fingerprint([log.get('system'), log['messages']]):x}"
        self.seen[key] = times = (self.seen.get(key) or 0) + 1
        return _unnamed(key, times)

    def _check_continues(self, session: str, messages: list[Any]) -> None:
        """A log of requests repeats a conversation as it grows. Two different ones must not be mixed."""
        prints = {f"{session}/{place}": fingerprint(message) for place, message in enumerate(messages)}
        if any(self.seen.get(key) not in (None, value) for key, value in prints.items()):
            raise BadInput("an earlier line has this `id` with other messages; give each its own id")
        for key, value in prints.items():
            self.seen[key] = value


def _unnamed(*identity: Any) -> str:
    return f"chat-{fingerprint(identity) % 16**12:012x}"


def _in_response(entry: Entry, id: str) -> Entry:
    return entry if entry.type == "compaction" else Entry(entry.type, entry.data | {"response_id": id})
