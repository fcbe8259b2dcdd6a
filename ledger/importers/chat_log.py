"""OpenAI chat logs and Anthropic Messages logs: a conversation to a line, or a message to a line."""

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
from ledger.tracking.request import read_plain_request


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

    lines: int = 0
    prints: list[int] = field(default_factory=list)
    """The fingerprint of each message."""
    reply: int | None = None
    """The place of the model's latest message."""
    compacted: bool = False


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
        if not self._only_grows(conversation.session, log):
            yield self._request(conversation, record)
            return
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

    def _only_grows(self, session: str, log: Json) -> bool:
        """A log of requests repeats a conversation as it grows, until its first compaction."""
        prints = [fingerprint(message) for message in log["messages"]]
        earlier = self.conversations.setdefault(session, Repeated())
        if earlier.compacted or any(a != b for a, b in zip(earlier.prints, prints, strict=False)):
            if not (earlier.compacted or _goes_on(earlier, log["messages"], prints)):
                raise BadInput("an earlier line has this `id` with other messages; give each its own id")
            earlier.compacted, earlier.prints = True, []
        elif len(prints) > len(earlier.prints):
            replies = (at for at, message in enumerate(log["messages"]) if _role(message) == "assistant")
            earlier.prints, earlier.reply = prints, max(replies, default=None)
        earlier.lines += 1
        return not earlier.compacted

    def _request(self, conversation: Conversation, record: Record) -> Json:
        """The ledger compares it with the session, as it does a wrapped call."""
        log = record.value
        messages = [each | {"role": _role(each)} for each in log["messages"]]
        reply = message_entries(messages.pop()) if messages and messages[-1]["role"] == "assistant" else []
        request = read_plain_request(log | {"messages": messages})
        request.config = {name: value for name, value in request.config.items() if value}
        id = f"{ID_PREFIX}{fingerprint([self.conversations[conversation.session].lines, log]):016x}"
        return conversation.event(record, id, "model_call", ModelCall(request, reply).to_data())


def _goes_on(earlier: Repeated, messages: list[Any], prints: list[int]) -> bool:
    """Whether a request that differs from the last is the same conversation, and not another with its id."""
    first = next(
        (at for at, message in enumerate(messages) if _role(message) not in ("system", "developer")), 0
    )
    if calls_itself_a_summary(text_of(fields(messages[first]).get("content"))):
        return True
    if earlier.reply is not None and earlier.reply > first and earlier.prints[earlier.reply] in prints:
        moved = prints[earlier.reply : earlier.reply + 1] != [earlier.prints[earlier.reply]]
        return moved or prints[first] in earlier.prints
    return (
        earlier.lines > 1 and len(prints) < len(earlier.prints) and prints[:first] == earlier.prints[:first]
    )


def _role(message: Any) -> str:
    return str(fields(message).get("role")).strip().lower()


def _unnamed(*identity: Any) -> str:
    return f"chat-{fingerprint(identity) % 16**12:012x}"


def _in_response(entry: Entry, id: str) -> Entry:
    return entry if entry.type == "compaction" else Entry(entry.type, entry.data | {"response_id": id})
