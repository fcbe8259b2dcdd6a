"""What one entry says to the model."""

from typing import Any

from ledger.codec import Json
from ledger.formats.chat import Entry, tool_call, tool_result
from ledger.formats.parts import text_or_parts
from ledger.formats.usage import counts
from ledger.importers.reader import present, text

BRANCH = (
    "The following is a summary of a branch that this conversation came back from:\n\n<summary>\n{}</summary>"
)


def entries_of(value: Json, id: str) -> list[Entry]:
    match value:
        case {"type": "message"}:
            return _message(value["message"], id)
        case {"type": "custom_message"}:
            return [_user(value.get("content"), "runtime")]
        case {"type": "branch_summary", "summary": str(summary)} if summary:
            return [_user(BRANCH.format(summary), "runtime")]
    return []


def is_unsent(value: Json) -> bool:
    return value.get("type") == "message" and _status(value["message"]) is not None


def content_of(content: Any) -> Any:
    if not isinstance(content, list):
        return content or ""
    return text_or_parts([block for block in content if block["type"] != "toolCall"])


def _message(message: Json, id: str) -> list[Entry]:
    match message["role"]:
        case "user":
            return [_user(message.get("content"), "human")]
        case "custom" | "hookMessage":
            return [_user(message.get("content"), "runtime")]
        case "bashExecution" if not message.get("excludeFromContext"):
            return [_user(_command(message), "runtime")]
        case "toolResult":
            return [
                tool_result(message["toolCallId"], content_of(message.get("content")), message.get("isError"))
            ]
        case "assistant":
            return _response(message, text(message.get("responseId")) or id)
    return []


def _response(message: Json, id: str) -> list[Entry]:
    blocks = message["content"] if isinstance(message.get("content"), list) else []
    calls = [
        tool_call(call["id"], call["name"], call.get("arguments"))
        for call in blocks
        if call["type"] == "toolCall"
    ]
    usage = counts(message.get("usage"))
    said = present(
        role="assistant",
        content=content_of(message.get("content")),
        status=_status(message),
        usage=usage or None,
    )
    return [Entry(kind, data | {"response_id": id}) for kind, data in (Entry("message", said), *calls)]


def _status(message: Json) -> str | None:
    reason = message.get("stopReason")
    return reason if message["role"] == "assistant" and reason in ("error", "aborted") else None


def _user(content: Any, origin: str) -> Entry:
    return Entry("message", {"role": "user", "content": content_of(content), "origin": origin})


def _command(run: Json) -> str:
    """A command that the user ran, in the words that pi sends."""
    said = f"Ran `{run['command']}`\n" + (
        f"```\n{run['output']}\n```" if run.get("output") else "(no output)"
    )
    if run.get("cancelled"):
        said += "\n\n(command cancelled)"
    elif run.get("exitCode"):
        said += f"\n\nCommand exited with code {run['exitCode']}"
    if run.get("truncated") and run.get("fullOutputPath"):
        said += f"\n\n[Output truncated. Full output: {run['fullOutputPath']}]"
    return said
