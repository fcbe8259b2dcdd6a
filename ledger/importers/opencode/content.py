"""What one message says to the model."""

from collections.abc import Iterator
from itertools import groupby

from ledger.codec import Json
from ledger.formats.chat import Entry
from ledger.formats.parts import text_or_parts
from ledger.importers.reader import count, fields, present, text

ASKED_TO_COMPACT = "What did we do so far?"
INTERRUPTED = "[Tool execution was interrupted]"
_STANDS_FOR = {"compaction": ASKED_TO_COMPACT, "subtask": "The following tool was executed by the user"}
_INLINED = ("text/plain", "application/x-directory")
"""OpenCode sends such a file as a text part of its own."""
_REFUSED_BY_USER = "The user rejected permission"
_REFUSED_BY_RULE = "The user has specified a rule"

Named = tuple[str, Entry]
"""An entry after its event's id."""


def prompt_entries(parts: list[Json]) -> Iterator[Named]:
    """The person's words, apart from the text that OpenCode adds to the same message."""
    sent = [(part, content) for part in parts if (content := _prompt_part(part))]
    for is_added, run in groupby(
        sent, lambda each: bool(each[0].get("synthetic")) or each[0]["type"] in _STANDS_FOR
    ):
        own, contents = zip(*run, strict=True)
        origin = "runtime" if is_added else "human"
        yield (
            own[0]["id"],
            Entry("message", {"role": "user", "content": text_or_parts([*contents]), "origin": origin}),
        )


def response_entries(info: Json, parts: list[Json]) -> Iterator[Named]:
    """Its text and calls, and then their results. Nothing of a failed response is sent again."""
    said = [
        part
        for part in parts
        if part["type"] == "tool" or (part["type"] in ("text", "reasoning") and part["text"])
    ]
    aborted = fields(info.get("error")).get("name") == "MessageAbortedError"
    if info.get("error") and not (aborted and any(part["type"] != "reasoning" for part in said)):
        yield info["id"], Entry("other", {"info": info, "parts": parts})
        return
    for place, part in enumerate(said):
        shared = present(response_id=info["id"], usage=None if place else _usage(info))
        if part["type"] == "tool":
            call = {
                "call_id": part["callID"],
                "name": part["tool"],
                "arguments": fields(part["state"].get("input")),
            }
            yield part["id"], Entry("tool_call", call | shared)
        else:
            content = (
                part["text"] if part["type"] == "text" else [{"type": "reasoning", "text": part["text"]}]
            )
            message = present(role="assistant", content=content, status="aborted" if aborted else None)
            yield part["id"], Entry("message", message | shared)
    for part in said:
        yield from _result(part) if part["type"] == "tool" else ()


def result_id(part: Json) -> str:
    return f"{part['id']}:result"


def _result(part: Json) -> Iterator[Named]:
    state, call = part["state"], part["callID"]
    metadata, error = fields(state.get("metadata")), text(state.get("error"))
    output = (
        state["output"]
        if state["status"] == "completed"
        else metadata.get("interrupted") and metadata.get("output")
    )
    if error and error.startswith((_REFUSED_BY_USER, _REFUSED_BY_RULE)):
        by_user = error.startswith(_REFUSED_BY_USER)
        reason = text(error.partition("feedback: ")[2]) if by_user else None
        denial = present(state="denied", call_id=call, by="user" if by_user else "runtime", reason=reason)
        yield f"{part['id']}:approval", Entry("approval", denial)
    failed = not isinstance(output, str)
    files = [_file(each) for each in state.get("attachments") or ()]
    content = (
        error or INTERRUPTED if failed else [{"type": "text", "text": output}, *files] if files else output
    )
    subagent = text(metadata.get("sessionId")) if part["tool"] == "task" else None
    result = present(call_id=call, content=content, is_error=failed or None, subagent=subagent)
    yield result_id(part), Entry("tool_result", result)


def _prompt_part(part: Json) -> Json | None:
    if part["type"] == "file" and part["mime"] not in _INLINED:
        return _file(part)
    words = (
        part["text"] if part["type"] == "text" and not part.get("ignored") else _STANDS_FOR.get(part["type"])
    )
    return {"type": "text", "text": words} if words else None


def _file(part: Json) -> Json:
    if part["mime"].startswith("image/"):
        return {"type": "image_url", "image_url": {"url": part["url"]}}
    return {"type": "file", "file": present(file_data=part["url"], filename=part.get("filename"))}


def _usage(info: Json) -> Json | None:
    tokens = fields(info.get("tokens"))
    cache = fields(tokens.get("cache"))
    return (
        present(
            input_tokens=count(tokens.get("input")),
            output_tokens=count(tokens.get("output")),
            cache_read_input_tokens=count(cache.get("read")),
            cache_creation_input_tokens=count(cache.get("write")),
        )
        or None
    )
