"""OpenAI chat logs and Anthropic Messages logs: a conversation to a line, or a message to a line."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.events import text_of
from ledger.formats.chat import Entry, entries, message_entries, tool_schema
from ledger.formats.parts import content_of
from ledger.importers.reader import Events, Reader, SessionReader, fields, fingerprint, present, text
from ledger.importers.source import Record
from ledger.tracking.call import ID_PREFIX, ModelCall
from ledger.tracking.change import calls_itself_a_summary
from ledger.tracking.request import read_messages, read_plain_request

INSTRUCTIONS = ("system", "developer")


@dataclass
class Conversation(SessionReader):
    messages: int = 0
    expiring: list[str] = field(default_factory=list)
    """The system messages that the model sees only until the next user message."""

    def begin(self, record: Record) -> Events:
        yield self.event(record, "session", "session", {"records_grants": False})

    def add(self, record: Record, message: Any) -> Events:
        id = f"m{self.messages}"
        self.messages += 1
        if isinstance(message, dict) and isinstance(message.get("role"), str):
            message = message | {"role": message["role"].strip().lower()}
        found = entries(message)
        if message["role"] == "user" and not message.keys() & {"content", "parts"}:
            raise BadInput("a user message needs `content` or `parts`")
        if self.expiring and message["role"] in ("user", "tool"):
            yield self.event(record, f"{id}:cleared", "edit", {"targets": self.expiring})
            self.expiring = []
        if message.get("clear_at") == "next_user_message":
            self.expiring.append(id)
        elif id == "m0" and message["role"] == "system" and "system" not in self.settings:
            yield from self.config(record, id, system=found[0].as_message.get("content"))
            return
        if message["role"] == "assistant":
            found = [_in_response(entry, id) for entry in found]
        yield from self.events(record, id, found)


@dataclass
class Repeated:
    """What is known of the lines that have one id."""

    offset: int
    """Of the line with the most messages."""
    lines: int = 0
    prints: list[int] = field(default_factory=list)
    """The fingerprint of each message."""
    reply: int | None = None
    """The place of the model's latest message."""
    settings: int | None = None
    """The fingerprint of the system prompt, tools and model."""
    changed: bool = False
    """Whether a line has done more than add messages. From there on, each is read as a model call."""


@dataclass
class ChatLog(Reader):
    format = "chat"
    version = 2

    seen: dict[str, int] = field(default_factory=dict)
    """How often each conversation without an id came."""
    conversations: dict[str, Repeated] = field(default_factory=dict)
    loose: Conversation | None = None
    """The conversation of a file that has one message to a line."""

    @staticmethod
    def recognises(value: Json) -> bool:
        return isinstance(value.get("messages"), list) or (
            "role" in value and ("content" in value or "parts" in value)
        )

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
        settings = present(
            system=content_of(log.get("system")) or None,
            tools=[tool_schema(tool) for tool in log.get("tools") or ()] or None,
            model=text(log.get("model")),
        )
        if not self._only_grows(conversation.session, record, settings):
            if messages:  # An empty list would count as a compaction that kept nothing.
                yield self._request(conversation, record)
            return
        yield from conversation.begin(record)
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

    def _only_grows(self, session: str, record: Record, settings: Json) -> bool:
        """A log of requests repeats a conversation as it grows, until a compaction or another change."""
        messages = record.value["messages"]
        prints = [fingerprint(message) for message in messages]
        earlier = self.conversations.setdefault(session, Repeated(record.offset))
        if earlier.changed or any(a != b for a, b in zip(earlier.prints, prints, strict=False)):
            if not (earlier.changed or _goes_on(earlier, messages, prints) or _extends(earlier, record)):
                raise BadInput("an earlier line has this `id` with other messages; give each its own id")
            earlier.changed, earlier.prints = True, []
        elif settings and earlier.settings not in (None, fingerprint(settings)):
            earlier.changed, earlier.prints = True, []
        elif len(prints) > len(earlier.prints):
            replies = (at for at, message in enumerate(messages) if _role(message) == "assistant")
            earlier.offset, earlier.prints, earlier.reply = record.offset, prints, max(replies, default=None)
        if settings:
            earlier.settings = fingerprint(settings)
        earlier.lines += 1
        return not earlier.changed

    def _request(self, conversation: Conversation, record: Record) -> Json:
        """The ledger compares it with the session, as it does a wrapped call."""
        log = record.value
        messages = _messages(record)
        reply = message_entries(messages.pop()) if messages and messages[-1]["role"] == "assistant" else []
        request = read_plain_request(log | {"messages": messages})
        request.config = {name: value for name, value in request.config.items() if value}
        id = f"{ID_PREFIX}{fingerprint([self.conversations[conversation.session].lines, log]):016x}"
        return conversation.event(record, id, "model_call", ModelCall(request, reply).to_data())


def _goes_on(earlier: Repeated, messages: list[Any], prints: list[int]) -> bool:
    """Whether a request that differs from the last is the same conversation, and not another with its id."""
    first = next((at for at, message in enumerate(messages) if _role(message) not in INSTRUCTIONS), 0)
    if calls_itself_a_summary(text_of(fields(messages[first]).get("content"))):
        return True
    if earlier.reply is not None and earlier.reply > first and earlier.prints[earlier.reply] in prints:
        moved = prints[earlier.reply : earlier.reply + 1] != [earlier.prints[earlier.reply]]
        return moved or prints[first] in earlier.prints
    return (
        earlier.lines > 1 and len(prints) < len(earlier.prints) and prints[:first] == earlier.prints[:first]
    )


def _extends(earlier: Repeated, record: Record) -> bool:
    """Whether a request only adds to the last, apart from its system prompt, cache marks and extra fields."""
    with suppress(BadInput):
        before, after = (
            [p.key for p in read_messages(_messages(each)).pieces if p.key.owner not in INSTRUCTIONS]
            for each in (record.at(earlier.offset), record)
        )
        return before == after[: len(before)]
    return False


def _messages(record: Record) -> list[Json]:
    return [fields(each) | {"role": _role(each)} for each in record.value["messages"]]


def _role(message: Any) -> str:
    return str(fields(message).get("role")).strip().lower()


def _unnamed(*identity: Any) -> str:
    return f"chat-{fingerprint(identity) % 16**12:012x}"


def _in_response(entry: Entry, id: str) -> Entry:
    return entry if entry.type == "compaction" else Entry(entry.type, entry.data | {"response_id": id})
