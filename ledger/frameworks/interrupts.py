"""The interrupts of LangChain's `HumanInTheLoopMiddleware`, and their answers, as approvals."""

from typing import Any

from ledger.codec import Json

_STATES = {"approve": "granted", "edit": "granted", "reject": "denied", "respond": "denied"}


def requests_in(error: BaseException) -> list[Json]:
    """An interrupt passes through each enclosing node, and only the innermost gets its requests."""
    if (
        type(error).__name__ != "GraphInterrupt"
        or vars(error).setdefault("turnledger_seen", seen := object()) is not seen
    ):
        return []
    found = []
    for interrupt in error.args[0] if error.args else ():
        asked = {"state": "requested", "interrupt": interrupt.id}
        match interrupt.value:
            case {"action_requests": list(actions)}:
                found += [asked | {"action": each["name"], "arguments": each["args"]} for each in actions]
            case {"type": "tool_approval", "tool_call_id": call_id}:
                found.append(asked | {"call_id": call_id})
    return found


def answers_in(inputs: Any) -> list[Json]:
    """From `Command(resume=…)`, which holds one answer or, by interrupt id, several."""
    resume = getattr(inputs, "resume", None)
    if not isinstance(resume, dict):
        return []
    return _decisions(resume, None) or [
        each for id, answer in resume.items() for each in _decisions(answer, id)
    ]


def _decisions(answer: Any, interrupt: str | None) -> list[Json]:
    decisions = answer.get("decisions", [answer]) if isinstance(answer, dict) else None
    if not isinstance(decisions, list) or not all(
        isinstance(each, dict) and str(each.get("type")) in _STATES for each in decisions
    ):
        return []
    return [_approval(each) | ({"interrupt": interrupt} if interrupt else {}) for each in decisions]


def _approval(decision: Json) -> Json:
    approval: Json = {"state": _STATES[decision["type"]], "by": "user"}
    if decision["type"] == "edit":
        return approval | {"edited": decision.get("edited_action")}
    if approval["state"] == "denied":
        approval["stopped"] = True
    return approval | ({"reason": str(decision["message"])} if decision.get("message") else {})
