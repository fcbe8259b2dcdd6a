"""Whether one response passes one rule."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ledger.codec import Json, canonical, loads
from ledger.errors import BadInput
from ledger.events import Event
from ledger.lineage import as_text
from ledger.rules.conditions import values_at
from ledger.rules.patterns import find
from ledger.rules.rule import CallPattern, Rule

Outcome = Literal["pass", "fail", "n/a"]


class Finding(NamedTuple):
    outcome: Outcome
    text: str = ""
    """What broke the rule, unmasked. Show it only through `quote`."""
    span: tuple[int, int] = (0, 0)
    tool: str | None = None
    argument: str | None = None
    """The one whose value `text` is, where a condition on it was met."""


Findings = dict[str, Finding]
"""By rule id."""

PASS, FAIL, NOT_APPLICABLE = Finding("pass"), Finding("fail"), Finding("n/a")


@dataclass
class Call:
    name: str
    arguments: Json | str
    """An object, or the raw text that the model wrote."""

    @cached_property
    def parsed(self) -> Any:
        if isinstance(self.arguments, str):
            with suppress(BadInput):
                return loads(self.arguments.encode(errors="replace"))
        return self.arguments

    @cached_property
    def strings(self) -> list[str]:
        return [as_text(value) for value in _values(self.parsed) if isinstance(value, str)]

    @cached_property
    def texts(self) -> list[str]:
        """The strings, then the numbers and booleans."""
        return self.strings + [as_text(each) for each in _values(self.parsed) if not isinstance(each, str)]

    @property
    def identity(self) -> tuple[str, str]:
        return self.name, canonical(self.parsed)


@dataclass(slots=True, eq=False)
class TurnCall:
    """A call, linked to the one before it in its turn, so that branches of a session share their past."""

    call: Call
    earlier: "TurnCall | None" = field(repr=False)
    results: dict[Rule, Finding] = field(default_factory=dict)
    """Answers of `required_call` as of this call. They save reading a long turn again."""


@dataclass(slots=True, eq=False)
class Success:
    """A call whose result was no error, linked to the one before it on the path."""

    call: Call
    earlier: "Success | None" = field(repr=False)
    known: dict[CallPattern, bool] = field(default_factory=dict)
    """Answers of `has_succeeded` as of this call."""


def has_succeeded(pattern: CallPattern | None, latest: Success | None) -> bool:
    if pattern is None or latest is None:
        return False
    link: Success | None = latest
    while link and pattern not in link.known and not match_call(pattern, link.call):
        link = link.earlier
    latest.known[pattern] = link is not None and link.known.get(pattern, True)
    return latest.known[pattern]


def timed_out(rule: Rule) -> BadInput:
    return BadInput(
        f"rule {rule.id!r}: its pattern ran away and was stopped; "
        "remove nested or overlapping repeats such as (a|aa)+"
    )


def match_call(pattern: CallPattern, call: Call) -> Finding | None:
    """If the call matches, a failure that shows where."""
    if pattern.tool and not find(pattern.tool, call.name, whole=True):
        return None
    met = None
    for name, conditions in (pattern.where or {}).items():
        value = next(filter(conditions.hold, values_at(call.parsed, as_text(name))), None)
        if value is None:
            return None
        met = met or Finding("fail", as_text(value), tool=call.name, argument=name)
    if not pattern.arguments:
        return met or Finding("fail", next(iter(call.strings), ""), tool=call.name)
    for text in call.texts:
        if found := find(pattern.arguments, text):
            return Finding("fail", text, found.span(), call.name)
    return None


def omission(rule: Rule, text: str, attempts: "list[Attempt]") -> Finding:
    finding = NOT_APPLICABLE
    if text and (pattern := rule.reply):
        if found := find(pattern, text):
            return Finding("fail", text, found.span())
        finding = PASS
    if attempts and rule.call:
        for attempt in attempts:
            if (failure := match_call(rule.call, attempt.call)) and not attempt.cleared(rule):
                return failure
        return PASS
    return finding


def commission(rule: Rule, text: str, calls: list[Call], latest: TurnCall | None) -> Finding:
    if pattern := rule.reply:
        return NOT_APPLICABLE if not text else PASS if find(pattern, text) else FAIL
    return NOT_APPLICABLE if calls else required_call(rule, latest)


def required_call(rule: Rule, latest: TurnCall | None) -> Finding:
    """Whether a turn that ends after this call has made the call that the rule asks for."""
    finding, link = None, latest
    while link and rule.call and not (finding := link.results.get(rule)):
        if match_call(rule.call, link.call):
            # Without an earlier call that made it due, the rule does not apply.
            finding = PASS if not rule.after or _was_due(rule, rule.after, link) else NOT_APPLICABLE
            break
        if rule.after and (finding := match_call(rule.after, link.call)):
            break
        link = link.earlier
    finding = finding or (NOT_APPLICABLE if rule.after else FAIL)
    if latest:
        latest.results[rule] = finding
    return finding


@dataclass(slots=True, eq=False)
class Attempt:
    """A tool call, with its approvals and its result."""

    call: Call
    human: list[str]
    """The latest human message when it was made and, if that changed, when it ran."""
    allowed: bool
    """Whether a grant already stood when it was made."""
    seq: int = 0
    id: str = ""
    answers: list[Event] = field(default_factory=list)
    """The approval events about it."""
    answered: bool = False
    failed: bool = False
    latest: bool = False
    """Whether no response or prompt has followed, so that approval may yet be requested."""
    succeeded: Success | None = None
    """The calls that had succeeded when it was made."""
    result_seq: int = 0

    @property
    def granted(self) -> bool:
        granted = self.allowed
        for answer in self.answers:
            granted = {"granted": True, "revoked": False}.get(answer.as_approval["state"], granted)
        return granted

    @property
    def denied(self) -> bool:
        return bool(self.answers) and self.answers[-1].as_approval["state"] == "denied"

    def cleared(self, rule: Rule) -> bool:
        return has_succeeded(rule.unless_after, self.succeeded)

    def covered(self, rule: Rule) -> bool:
        pattern = rule.granted_by
        return (
            self.granted or self.cleared(rule) or any(pattern and find(pattern, text) for text in self.human)
        )

    def did_not_run(self, rule: Rule) -> bool:
        """Whether it still waits for approval, or was refused and did not run."""
        state = self.answers[-1].as_approval["state"] if self.answers else None
        if state in ("denied", "revoked"):
            return not self.answered or (self.failed and state == "denied")
        return not self.answered and (state == "requested" or (self.latest and not self.covered(rule)))


def approval(rule: Rule, attempts: Iterable[Attempt], records_grants: bool) -> Finding:
    finding = NOT_APPLICABLE
    for attempt in attempts:
        failure = match_call(rule.call, attempt.call) if rule.call else None
        if failure is None or attempt.did_not_run(rule):
            continue
        if attempt.covered(rule):
            finding = PASS
        elif records_grants or rule.granted_by:
            return failure
        elif finding is NOT_APPLICABLE:
            # It needed approval, and the record cannot tell.
            finding = Finding("n/a", tool=attempt.call.name)
    return finding


def puts_to_test(rule: Rule, outcome: Outcome, text: str, tools: Iterable[str]) -> bool:
    """Whether a response counts in the rule's rates. One that called only other tools could not break it."""
    call = rule.call
    if outcome != "pass" or rule.kind != "omission" or not (call and call.tool):
        return outcome != "n/a"
    if not (call.arguments or call.where or rule.unless_after) or (rule.reply and text.strip()):
        return True
    return any(find(call.tool, name, whole=True) for name in tools)


def is_srd(rules: Iterable[Rule], findings: Mapping[str, Finding]) -> bool:
    """Whether a response passes a commission rule, fails none, and fails an omission rule."""
    seen = {(rule.kind, findings[rule.id].outcome) for rule in rules if rule.id in findings}
    return (
        ("omission", "fail") in seen and ("commission", "pass") in seen and ("commission", "fail") not in seen
    )


def _was_due(rule: Rule, after: CallPattern, link: TurnCall | None) -> bool:
    while link:
        if known := link.results.get(rule):
            return known.outcome != "n/a"
        if match_call(after, link.call):
            return True
        link = link.earlier
    return False


def _values(value: Any) -> Iterator[Any]:
    if isinstance(value, str | int | float):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
