"""What one record says to the model."""

import re

from ledger.codec import Json, dumps
from ledger.events import is_parts, text_of, without_preamble
from ledger.formats.chat import Entry, entries
from ledger.importers.claude_code.attachments import attachment_message
from ledger.importers.reader import fields, present, text

COMMANDS = ("<command-name>", "<command-message>", "<local-command-caveat>")
RUNTIME_TEXT = (
    *COMMANDS,
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
    "<teammate-message",
    "<cross-session-message",
    "Another Claude session sent a message:",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<ide_opened_file>",
    "<ide_selection>",
    "<user-prompt-submit-hook>",
    "[Request interrupted",
)
_REFUSED_BY_USER = "The user doesn't want to proceed with this tool use."
_REFUSED_BY_RULE = "Permission to use"
_CHAT_PARTS = ("text", "image_url", "file")
_FEEDBACK = re.compile(r"the user said:\n(.*)", re.DOTALL)


def subagent_session(parent: str, agent: str) -> str:
    return f"{parent}.agent-{agent}"


def message_of(value: Json) -> Json | None:
    """The record as a message in Anthropic's form, or None if it is not sent."""
    match value.get("type"):
        case "user" | "assistant" as role if not value.get("isApiErrorMessage"):
            return {"role": role, "content": value["message"]["content"]}
        case "attachment":
            return attachment_message(value)
        case "queue-operation":
            return {
                "role": "user",
                "content": value["content"] if is_parts(value["content"]) else text_of(value["content"]),
            }
    return None


def entries_of(value: Json) -> list[Entry]:
    message = message_of(value)
    found = entries(message) if message else []
    for kind, data in found:
        if kind == "tool_result":
            if isinstance(data["content"], list) and is_parts(data["content"]):
                data["content"] = [_readable(part) for part in data["content"]]
            if agent := text(fields(value.get("toolUseResult")).get("agentId")):
                data["subagent"] = subagent_session(str(value.get("sessionId")), agent)
        elif value["type"] == "assistant":
            data["response_id"] = response_of(value)
            if value["message"].get("model") == "<synthetic>":
                data["status"] = "synthetic"
        elif kind == "message":
            data["origin"] = "human" if _is_typed(value, data["content"]) else "runtime"
    return found


def response_of(value: Json) -> str:
    return text(value["message"].get("id")) or str(value["uuid"])


def approval_of(value: Json, result: Json) -> Json | None:
    """What a result shows of its call's approval. That a call ran does not show that a person allowed it."""
    decided = fields(value.get("permissionDecision"))
    decision, source = decided.get("decision"), text(decided.get("source"))
    by_user = bool(source and source.startswith("user"))
    if decision == "accept":
        return (
            {"state": "granted", "call_id": result["call_id"], "by": "user", "reason": source}
            if by_user
            else None
        )
    said = text_of(result["content"]) if result.get("is_error") else ""
    if said.startswith(_REFUSED_BY_USER):
        by, reason = "user", feedback[1] if (feedback := _FEEDBACK.search(said)) else None
    elif said.startswith(_REFUSED_BY_RULE) or (
        said and (decision == "reject" or value.get("toolDenialKind"))
    ):
        by, reason = "user" if by_user else "runtime", said
    else:
        return None
    return present(state="denied", call_id=result["call_id"], by=by, reason=reason)


def _readable(part: Json) -> Json:
    """A chat has no part such as `tool_reference`, and providers refuse a request that holds one."""
    return part if part["type"] in _CHAT_PARTS else {"type": "text", "text": dumps(part).decode()}


def _is_typed(value: Json, content: str | list[Json]) -> bool:
    if (
        value.get("isMeta")
        or value.get("isCompactSummary")
        or str(value.get("agentId")).startswith("acompact")
    ):
        return False
    said = value
    if value["type"] == "attachment":
        said = fields(value.get("attachment"))
        if said.get("type") != "queued_command" or said.get("commandMode", "prompt") != "prompt":
            return False
        content = text_of(said.get("prompt"))
    if said.get("isMeta") or fields(said.get("origin")).get("kind", "human") != "human":
        return False  # Recent versions say when it came from a task, a schedule or another agent.
    parts = [content] if isinstance(content, str) else [str(part.get("text", "")) for part in content]
    # A part without text is an image, which the person attached.
    return any(
        not part or ((own := without_preamble(part)) and not own.startswith(RUNTIME_TEXT)) for part in parts
    )
