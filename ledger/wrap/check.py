"""Judge a tool call before it runs."""

from dataclasses import dataclass
from typing import Any

from ledger.encoding import plain
from ledger.errors import BadInput
from ledger.formats.chat import tool_call
from ledger.rules import Call, quote
from ledger.schema import ToolCallData
from ledger.wrap.session_copy import SessionCopy


@dataclass(frozen=True)
class Breach:
    rule: str
    kind: str
    """The rule's kind. Without a `rule`: `denied` if somebody refused this very call, or `unknown`."""
    text: str
    quote: str = ""
    """The part of the call that matched, with secrets masked."""

    def __str__(self) -> str:
        verbs = {
            "approval": "Needs approval under rule",
            "denied": "Was denied",
            "unknown": "Cannot be checked",
        }
        what = f"{verbs.get(self.kind, 'Breaks rule')} {self.rule}".strip()
        return f"{what}: {self.text}" if self.text else what


@dataclass(frozen=True)
class Clearance:
    """True when the call may run."""

    violations: tuple[Breach, ...]
    unchecked: tuple[str, ...] = ()
    """The ids of rules that only a model could judge."""

    @property
    def ok(self) -> bool:
        return not self.violations

    @property
    def needs_approval(self) -> bool:
        """Whether an approval is all that it lacks."""
        return not self.ok and all(breach.kind == "approval" for breach in self.violations)

    @property
    def reason(self) -> str:
        """Words to give the model in place of the call's result."""
        return "\n".join(map(str, self.violations))

    def __bool__(self) -> bool:
        return self.ok


def check_call(copy: SessionCopy, call: Any) -> Clearance:
    data = _read(plain(call))
    checker = copy.checker
    for id, reason in copy.bad_rules.items():  # To pass the call would be to skip that rule in silence.
        raise BadInput(f"rule {id!r} was refused, so no call can be checked; record it again. {reason}")
    if not (copy.has_history or copy.mirror.view.rules):
        cause = f"the session's rules are not known here: {copy.stored.problem}"
        return Clearance((Breach("", "unknown", f"{cause}. Give them to this recorder with `constraint`."),))
    rules = checker.position.rules
    findings = checker.judge_call(Call(data["name"], data["arguments"]), data["call_id"] or None)
    breaches = [
        Breach(id, rules[id].kind, rules[id].text, quote(finding, rules.values()))
        for id, finding in findings.items()
    ]
    if refusal := checker.refusal(data["call_id"] or None):
        breaches.append(Breach("", "denied", refusal.as_approval.get("reason") or ""))
    return Clearance(tuple(breaches), tuple(id for id, rule in rules.items() if not rule.has_pattern))


def _read(call: Any) -> ToolCallData:
    """A call as OpenAI, Anthropic, LangChain or a `tool_call` event has it."""
    body = (call.get("function") or call.get("custom") or call) if isinstance(call, dict) else None
    if isinstance(body, dict) and body.get("name"):
        # Without its arguments a call would pass every rule about them.
        for name in ("arguments", "input", "args"):
            if name in body:
                return tool_call(call.get("call_id") or call.get("id"), body["name"], body[name]).as_call
    raise BadInput('give the tool call as the model made it, or as {"name": …, "arguments": …, "call_id": …}')
