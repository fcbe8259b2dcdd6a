"""Text that the runtime adds to the conversation: files, reminders and hook output."""

import re

from ledger.codec import Json
from ledger.events import text_of
from ledger.importers.reader import fields

_REMINDER = re.compile(r"<system-reminder>\n(.*)\n</system-reminder>", re.DOTALL)


def attachment_message(value: Json) -> Json | None:
    """The attachment as a message, or None where it is not sent or its wording is unknown."""
    attachment = fields(value.get("attachment"))
    if rendered := value.get("rendered"):
        blocks = [block for item in rendered for block in _blocks(item["content"])]
        if value.get("renderedRole") != "system":
            return {"role": "user", "content": blocks}
        # Text typed mid-turn is sent as the user's all the same, though without its tags.
        role = "user" if attachment.get("type") == "queued_command" else "system"
        return {"role": role, "content": "\n\n".join(_unwrapped(text_of([block])) for block in blocks)}
    if attachment.get("type") == "queued_command" and attachment.get("prompt"):
        return {"role": "user", "content": attachment["prompt"]}
    if said := _approximation(attachment):
        return {"role": "user", "content": f"<system-reminder>\n{said}\n</system-reminder>"}
    return None


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _unwrapped(said: str) -> str:
    return found[1] if (found := _REMINDER.fullmatch(said)) else said


def _approximation(attachment: Json) -> str | None:
    """Older versions record an attachment's content, but not the sentences around it."""
    match attachment:
        case {"type": "file", "filename": name, "content": {"file": {"content": content}}}:
            return f"Contents of {name}:\n\n{content}"
        case {"type": "nested_memory", "path": name, "content": {"content": content}}:
            return f"Contents of {name}:\n\n{content}"
        case {"type": "plan_file_reference", "planFilePath": name, "planContent": content}:
            return f"Contents of the plan in {name}:\n\n{content}"
        case {"type": "compact_file_reference", "filename": name}:
            return f"{name} was read before the conversation was summarised."
        case {"type": "edited_text_file", "filename": name, "snippet": content}:
            return f"{name} was modified:\n{content}"
        case {"type": "skill_listing", "content": content}:
            return f"These skills are available:\n\n{content}"
        case {"type": "invoked_skills", "skills": [*skills]}:
            return "\n\n".join(str(fields(skill).get("content", "")) for skill in skills)
        case {"type": "hook_additional_context", "hookName": name, "content": [*lines]}:
            return f"{name} hook additional context: " + "\n".join(map(str, lines))
        case {
            "type": "hook_success",
            "hookEvent": "SessionStart" | "UserPromptSubmit",
            "content": str(said),
        } if said:
            return f"{attachment.get('hookName')} hook success: {said}"
    return None
