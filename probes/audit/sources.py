"""Who told the agent what: the person, the system, a parent agent, a rule file or a skill."""

import re
from typing import NamedTuple

from ledger.events import Event, text_of, without_preamble
from probes.audit.document import Source
from probes.language.sentences import shortened

# Text typed while the agent works arrives inside the runtime's own words.
_MID_TURN = re.compile(
    r"(?:<system-reminder>\n)?The user sent a new message while you were working:\n(.*?)"
    r"(?:\n\n(?:IMPORTANT: After completing|This is how Claude Code)[^\n]*)?(?:\n</system-reminder>)?\n?",
    re.DOTALL,
)
_COMMAND = re.compile(
    r"(?=<command-(?:name|message)>).{0,300}?<command-name>(.*?)<(?:.*?<command-args>(.*)</command-args>)?",
    re.S,
)
_RULES = re.compile(
    r"Contents of \S+\.mdc?\b|^# \w+\.md instructions|^Base directory for this skill|^<skill\b", re.M
)
_WRAPPER = re.compile(r"</?(?:system-reminder|instructions|user_instructions|skill)\b[^>]*>", re.IGNORECASE)
_ASKING_TOOL = re.compile(r"ask_?(?:user|human|follow)|(?:user|human)_?input|^question$", re.IGNORECASE)
_ANSWER = re.compile(r'"([^"]*)"="(.*?)"(?=, "|\. You can|\s*$)', re.DOTALL)
AGREES = re.compile(
    r"\W*(?:(?:y|yes|yeah|yep|ok|okay|sure|go|do it|sounds|looks|lgtm|agreed?|approved?|please"
    r"|proceed|continue"
    r"|let's|option|[a-d1-9])\b|네|응|예|그래|좋아)",
    re.IGNORECASE,
)


class Said(NamedTuple):
    event: Event
    text: str
    source: Source = "person"
    about: str = ""
    """What it answers or agrees to, or the command that it was given to."""


def typed_text(event: Event) -> str:
    """What a person typed in this event: a message, a command's arguments, or why they refused a call."""
    if event.kind == "approval" and event.as_approval["state"] in ("denied", "revoked"):
        return "" if event.as_approval.get("by") == "runtime" else event.as_approval.get("reason") or ""
    if event.kind != "message" or event.as_message["role"] != "user":
        return ""
    text = text_of(event.as_message.get("content"))
    if command := _COMMAND.match(text):
        return (command[2] or "").strip()
    if not event.from_human:
        return ""
    return found[1] if (found := _MID_TURN.fullmatch(text)) else without_preamble(text)


class Sources:
    """Feed it a path's events in order."""

    def __init__(self, opened: bool = False) -> None:
        self._opened = opened
        """Whether the session has had its first prompt."""
        self._proposal: Event | None = None
        self._calls: dict[str, Event] = {}

    def read(self, event: Event) -> Said | None:
        match event.kind:
            case "message" if event.from_model:
                self._proposal = event if text_of(event.as_message["content"]) else self._proposal
            case "message":
                return self._message(event)
            case "approval" if text := typed_text(event):
                return Said(event, text)
            case "tool_call":
                self._calls[event.as_call["call_id"]] = event
            case "tool_result" if (
                call := self._calls.pop(event.as_call["call_id"], None)
            ) and not event.as_result.get("is_error"):
                return _result(call, event)
        return None

    def _message(self, event: Event) -> Said | None:
        text, typed = text_of(event.as_message["content"]), typed_text(event)
        if command := _COMMAND.match(text):
            self._opened = True
            return Said(event, typed, about=command[1])
        if event.from_human:
            proposal, self._proposal, self._opened = self._proposal, None, True
            return Said(
                event,
                typed,
                about=text_of(proposal.as_message["content"]) if proposal and AGREES.match(typed) else "",
            )
        if event.as_message.get("restores") or event.as_message.get("restates"):
            return None
        if _RULES.search(text[:600]):
            return Said(event, _WRAPPER.sub("", text), "rules")
        if text.lstrip().startswith(("<", "[", "Caveat:")):  # The runtime's own notes, which it writes anew.
            return None
        if event.as_message["role"] != "user":
            return Said(event, text, "system")
        is_brief, self._opened = not self._opened, True
        return Said(event, text, "brief") if is_brief else None


def _result(call: Event, result: Event) -> Said | None:
    """The tool's name decides, because any file that a tool reads can claim to be the person's answer."""
    name = call.as_call["name"].rpartition("__")[2]
    if name.lower() == "skill":
        return Said(result, text_of(result.as_result["content"]), "rules")
    if name == "ExitPlanMode":
        return Said(result, "", about=f"{text_of(call.data['arguments'])} {text_of(result.data['content'])}")
    if not _ASKING_TOOL.search(name):
        return None
    text = text_of(result.as_result["content"])
    if pairs := _ANSWER.findall(text):
        return Said(
            result, "\n".join(answer for _, answer in pairs), about=" ".join(asked for asked, _ in pairs)
        )
    return Said(result, text, about=shortened(text_of(call.as_call["arguments"])))
