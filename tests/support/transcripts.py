"""Write session files as the runtimes do, and read back what their model saw."""

import hashlib
import json

from ledger.context import HISTORIES, build_context
from ledger.events import text_of
from ledger.importers import read_sessions
from ledger.responses import points

PREVIOUS = object()


class File:
    def __init__(self):
        self.records = []

    def add(self, **record):
        minutes, seconds = divmod(len(self.records), 60)
        self.records.append({"timestamp": f"2026-03-01T10:{minutes % 60:02}:{seconds:02}.000Z", **record})
        return self.records[-1]

    def lines(self):
        return [
            json.dumps(r, ensure_ascii=False, separators=(",", ":")).encode() + b"\n" for r in self.records
        ]

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.lines()))
        return path


class Claude(File):
    """Each method returns the uuid of the record that it wrote."""

    def __init__(self, session="s", **common):
        super().__init__()
        self.session, self.common, self.last, self.count = session, common, None, 0

    def linked(self, type, parent=PREVIOUS, uuid=None, **fields):
        self.count += 1
        parent = self.last if parent is PREVIOUS else parent
        self.last = uuid or f"{self.session}-{self.count}"
        self.add(
            parentUuid=parent, sessionId=self.session, type=type, uuid=self.last, **self.common, **fields
        )
        return self.last

    def note(self, type, **fields):
        self.add(type=type, sessionId=self.session, **fields)

    def user(self, content, **fields):
        return self.linked("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, block, response=None, model="claude", usage=None, **fields):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        message = {
            "id": response or f"msg-{self.count}",
            "role": "assistant",
            "model": model,
            "content": [block],
        }
        return self.linked("assistant", message=message | ({"usage": usage} if usage else {}), **fields)

    def call(self, id, command="ls", **fields):
        return self.assistant(
            {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}, **fields
        )

    def result(self, id, content="ok", is_error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}
        return self.user([block], **fields)

    def attachment(self, said, role="user", type="file", **attachment):
        rendered = [{"content": f"<system-reminder>\n{said}\n</system-reminder>"}]
        return self.linked(
            "attachment", attachment={"type": type, **attachment}, rendered=rendered, renderedRole=role
        )

    def boundary(self, uuid=None, **metadata):
        metadata = {"trigger": "auto", "preTokens": 150_000, **metadata}
        return self.linked("system", None, uuid, subtype="compact_boundary", compactMetadata=metadata)

    def compact(self, summary="summary", **metadata):
        self.boundary(**metadata)
        return self.user(summary, isCompactSummary=True)

    def request(self, id, *messages, base=None, keep=0, system="Be brief.", blobs=True):
        """Record a request of (role, texts) messages."""
        shape = {
            "system": [{"type": "text", "text": system}],
            "tools": [{"name": "Bash", "input_schema": {}}],
        }
        self.note("api-request-shape", shapeHash=system, shape=shape)
        tail = []
        for role, *texts in messages:
            message = {"role": role, "content": [{"type": "text", "text": text} for text in texts]}
            raw = json.dumps(message, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            tail.append(hashlib.sha256(raw.encode()).hexdigest())
            if blobs:
                self.note("api-request-blob", hash=tail[-1], message=message)
        params = {"model": "claude", "max_tokens": 100}
        self.note("api-request", id=id, shapeHash=system, params=params, base=base, keep=keep, tail=tail)


class Codex(File):
    def __init__(self, session="s", **meta):
        super().__init__()
        self.add(
            type="session_meta", payload={"id": session, "base_instructions": {"text": "Be brief."}, **meta}
        )

    def item(self, type, **fields):
        return self.add(type="response_item", payload={"type": type, **fields})["payload"]

    def user(self, said, *parts):
        return self.item("message", role="user", content=[{"type": "input_text", "text": said}, *parts])

    def assistant(self, said):
        return self.item("message", role="assistant", content=[{"type": "output_text", "text": said}])

    def call(self, id, command="ls"):
        return self.item("function_call", call_id=id, name="shell", arguments=json.dumps({"cmd": command}))

    def result(self, id, output="ok"):
        return self.item("function_call_output", call_id=id, output=output)

    def compact(self, *history, message=""):
        self.add(type="compacted", payload={"message": message, "replacement_history": list(history) or None})

    def roll_back(self, turns):
        self.add(type="event_msg", payload={"type": "thread_rolled_back", "num_turns": turns})


class Pi(File):
    """Each method returns the id of the entry that it wrote. Version 1 writes no ids."""

    def __init__(self, session="s", version=3):
        super().__init__()
        self.version, self.last = version, None
        self.add(type="session", version=version, id=session)

    def entry(self, type, parent=PREVIOUS, **fields):
        links = {"id": f"e{len(self.records)}", "parentId": self.last if parent is PREVIOUS else parent}
        self.last = links["id"]
        self.add(type=type, **(links if self.version > 1 else {}), **fields)
        return self.last

    def message(self, role, parent=PREVIOUS, **fields):
        return self.entry("message", parent, message={"role": role, **fields})

    def user(self, said, parent=PREVIOUS):
        return self.message("user", parent, content=[{"type": "text", "text": said}])

    def assistant(self, said, *calls, stop="stop"):
        blocks = [
            {"type": "toolCall", "id": id, "name": "bash", "arguments": {"command": "ls"}} for id in calls
        ]
        return self.message("assistant", content=[{"type": "text", "text": said}, *blocks], stopReason=stop)

    def call(self, id):
        return self.assistant("", id, stop="toolUse")

    def result(self, id, output="ok"):
        return self.message("toolResult", toolCallId=id, content=[{"type": "text", "text": output}])


def eventful():
    """A file in each format that uses most of what the format can do."""
    claude = Claude()
    claude.note("permission-mode", permissionMode="default")
    claude.user("one")
    claude.call("a", usage={"input_tokens": 5})
    claude.note("queue-operation", operation="enqueue", content="typed mid-turn")
    claude.result("a", "Permission to use Bash has been denied.", True)
    fork = claude.assistant("1")
    claude.linked("progress")
    claude.user("two")
    claude.linked("system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ["a"]})
    claude.user("other two", parent=fork)
    claude.user("side", parent=None, isSidechain=True, agentId="x")
    claude.note("ai-title", aiTitle="Title")
    claude.boundary(preservedMessages={"uuids": [fork]})
    claude.attachment("file")
    claude.user("S", isCompactSummary=True)
    claude.request("q1", ("user", "<system-reminder>\nfile\n</system-reminder>", "S"), ("assistant", "1"))
    claude.assistant("2", requestRef="q1")
    claude.attachment("date", "system")
    claude.user("three")
    claude.request("q2", ("assistant", "2"), ("user", "three"), ("system", "date"), base="q1", keep=2)
    claude.assistant("3", requestRef="q2")

    codex = Codex()
    codex.add(type="turn_context", payload={"model": "gpt"})
    codex.item("additional_tools", tools=[{"type": "function", "name": "shell", "parameters": {}}])
    kept = codex.user("one")
    codex.item("reasoning", summary=[{"type": "summary_text", "text": "hm"}])
    codex.call("a")
    codex.result("a", "rejected by user")
    codex.add(
        type="event_msg", payload={"type": "token_count", "info": {"last_token_usage": {"total_tokens": 5}}}
    )
    codex.user("two")
    codex.roll_back(1)
    codex.compact(kept, {"type": "compaction", "encrypted_content": "x"})
    codex.assistant("1")
    codex.compact(message="S")
    codex.records += [*Codex("fork", forked_from_id="s").records, *codex.records[:5]]

    pi = Pi()
    pi.message("system", sections={"a": "A"}, toolsAdded=[{"name": "bash"}])
    first = pi.user("one")
    pi.assistant("1", "a")
    result = pi.result("a")
    pi.assistant("half", "b", stop="aborted")
    pi.entry("branch_summary", result, summary="B")
    pi.entry("context_edit", targetId=result, replacement={"content": "short"})
    pi.message("bashExecution", command="ls", output="x")
    pi.entry("compaction", summary="S", firstKeptEntryId=first, systemMessage={"sections": {"a": "A"}})
    pi.message("system", sections={"b": "B"})
    pi.assistant("2")

    chat, native = File(), File()
    call = {"id": "a", "type": "function", "function": {"name": "ls", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": [{"type": "text", "text": "one"}]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "A"},
        {"role": "assistant", "content": [{"type": "compaction", "content": "S"}]},
    ]
    for id, length in (("s", 2), ("s", 4), (None, 4)):
        chat.add(
            id=id, system="Be brief.", tools=[{"name": "ls", "input_schema": {}}], messages=messages[:length]
        )
    for _ in range(2):
        native.add(session="s", type="message", data={"role": "user", "content": "one"})
    native.add(session="s", id="c", type="tool_call", data={"call_id": "a", "name": "ls", "arguments": {}})
    native.add(session="s", id="k", type="compaction", data={"summary": "S", "keep": ["c"]})
    native.add(session="t", type="other", data=[1], received="2026-03-01T10:00:00Z", salt="00" * 16)
    return {"claude-code": claude, "codex": codex, "pi": pi, "chat": chat, "events": native}


def only_session(path):
    rejected = []
    [log] = read_sessions(path, rejected.append)
    assert rejected == []
    return log


def typed(log):
    return [event.data["content"] for event in log.events if event.from_human]


def said(log, at=None, history="compacted"):
    """Each message of a context as its text, or as the ids of its calls."""
    return [
        text_of(message["content"]) or "+".join(call["id"] for call in message.get("tool_calls", ()))
        for message in build_context(log, at, history).messages
    ]


def of_type(log, type):
    return [event.data for event in log.events if event.type == type]


def stored(store):
    """Every session's events, without what depends on the moment of storing."""
    return {name: [event[:6] for event in store.events(name)] for name in store.session_ids()}


def assert_sendable(messages, parts=True):
    """What model APIs insist on: each call is answered straight away, and each result has its call."""
    waiting = []
    for message in messages:
        assert message["role"] in ("system", "developer", "user", "assistant", "tool")
        assert isinstance(message["content"], str | list) or message["tool_calls"]
        if parts and isinstance(message["content"], list):
            assert {part["type"] for part in message["content"]} <= {"text", "image_url", "file"}
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert waiting == []
            waiting = [call["id"] for call in message.get("tool_calls", ())]
    assert waiting == []


def assert_every_context_sendable(log, step=1):
    for point in list(points(log.events))[::-step]:
        for history in HISTORIES:
            assert_sendable(build_context(log, point.at, history).messages)
