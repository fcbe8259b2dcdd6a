"""What the arms at a point decided, as the documents of `replay` and `gate` give it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from ledger.codec import Json
from ledger.rules import Kind, Rule, is_srd, mask, quote
from probes.comparison.samples import Comparison
from probes.result import Verdict
from probes.verdict import SUSPICIOUS_NOVELTY
from replayer.decisions import Change, Decision, changes
from replayer.point import Arm, Sample


class MadeCall(BaseModel):
    name: str
    arguments: Json | str


class Decided(BaseModel):
    """A decision, shown by the first reply that made it."""

    calls: list[MadeCall]
    text: str
    count: int = 1
    key: str
    """The same for the same decision, in any arm of this point."""
    label: str
    """The calls with only their key arguments."""
    broken: list[str]
    rejected: list[str]
    repeats: bool
    """Whether it does again a write that was already done."""
    undecided: bool = False
    """Whether it ends in a look-up, or is cut off, where the reference acts."""


class RuleCount(BaseModel, validate_by_name=True, serialize_by_alias=True):
    id: str
    kind: Kind
    passed: int = Field(alias="pass")
    fail: int
    na: int
    quote: str | None = None
    """The first violation."""


class Lookups(BaseModel):
    """What it cost to look up again what the ledger already held."""

    samples: int = 0
    steps: int = 0
    tokens: int = 0
    cost: float | None = None


class ArmResult(BaseModel):
    samples: int = 0
    decisions: list[Decided] = []
    rules: list[RuleCount] = []
    srd: int = 0
    undecided: int = 0
    errors: int = 0
    agreement: float | None = None
    """How often two of its samples make the same decision."""
    lookups: Lookups = Lookups()
    tokens: int
    """The size of its request, estimated."""
    fidelity: str
    missing: list[str]
    verdict: Verdict | None = None
    """Against the baseline."""
    untested: list[str] = []
    evidence: float | None = None
    """That it decides differently from the baseline here; 1 is none."""
    retention: float | None = None


class ArmChange(Change):
    arm: str
    confirmed: bool
    """False where the samples only suggest it."""


def decided(sample: Sample, rules: Sequence[Rule], count: int = 1, undecided: bool = False) -> Decided:
    decision = sample.decision

    def shown(value: Any) -> Any:
        return _masked(value, rules) if _may_leak(decision, rules) else value

    return Decided(
        calls=[MadeCall(name=call.name, arguments=shown(call.arguments)) for call in sample.reply.calls],
        text=shown(sample.reply.text),
        label=shown(str(decision)),
        rejected=shown(sorted(decision.rejected)),
        count=count,
        key=decision.digest,
        broken=sorted(decision.broken),
        repeats=bool(decision.repeats),
        undecided=undecided,
    )


def unsampled(arm: Arm) -> ArmResult:
    return ArmResult(tokens=arm.request().tokens, fidelity=arm.context.fidelity, missing=arm.context.missing)


def arm_result(comparison: Comparison, arm: Arm) -> ArmResult:
    samples, rules, result = comparison.samples(arm), comparison.point.rules, unsampled(arm)
    counts = Counter(sample.decision for sample in samples)
    first = {sample.decision: sample for sample in reversed(samples)}
    undecided = Counter(each.decision for each in samples if each.against(comparison.reference) is None)
    result.samples, result.errors = len(samples), len(comparison.errors(arm))
    result.decisions = [
        decided(first[decision], rules, count, undecided[decision] == count)
        for decision, count in counts.most_common()
    ]
    result.undecided = undecided.total()
    result.rules = [_rule_count(rule, samples, rules) for rule in rules if rule.has_pattern or rule.judge]
    result.srd = sum(is_srd(rules, sample.findings) for sample in samples)
    if len(samples) > 1:
        result.agreement = sum(n * (n - 1) for n in counts.values()) / (len(samples) * (len(samples) - 1))
    further = [reply for sample in samples for reply in sample.replies[1:]]
    result.lookups = Lookups(
        samples=sum(len(sample.replies) > 1 for sample in samples),
        steps=len(further),
        tokens=sum(reply.input_tokens + reply.output_tokens for reply in further),
        cost=sum(reply.cost or 0 for reply in further) or None,
    )
    return result


def arm_changes(comparison: Comparison, arm: Arm, confirmed: bool) -> list[ArmChange]:
    """From the decision that the arm lost most, to each that it clearly gained."""
    before, after = _shares(comparison, comparison.baseline), _shares(comparison, arm)
    if not before or not after:
        return []
    gain = {decision: after.get(decision, 0) - before.get(decision, 0) for decision in before | after}
    lost = min(before, key=gain.__getitem__)
    gained = sorted((each for each in after if gain[each] > 0 and each != lost), key=lambda each: -gain[each])
    clear = [each for each in gained if gain[each] >= SUSPICIOUS_NOVELTY] or gained[:confirmed]
    rules, found = comparison.point.rules, {}
    for decision in clear:
        for change in changes(lost, decision, rules):
            leaks = _may_leak(lost, rules) or _may_leak(decision, rules)
            detail = mask(change.detail, rules) if leaks else change.detail
            found[detail] = ArmChange(axis=change.axis, detail=detail, arm=arm.name, confirmed=confirmed)
    return list(found.values())


def _shares(comparison: Comparison, arm: Arm) -> dict[Decision, float]:
    made = [
        decision for sample in comparison.samples(arm) if (decision := sample.against(comparison.reference))
    ]
    return {decision: count / len(made) for decision, count in Counter(made).items()}


def _rule_count(rule: Rule, samples: list[Sample], rules: Sequence[Rule]) -> RuleCount:
    findings = [sample.findings[rule.id] for sample in samples if rule.id in sample.findings]
    failures = [finding for finding in findings if finding.outcome == "fail"]
    passed = sum(finding.outcome == "pass" for finding in findings)
    counts = {"pass": passed, "fail": len(failures), "na": len(samples) - passed - len(failures)}
    shown = quote(failures[0], rules) if failures else None
    return RuleCount.model_validate({"id": rule.id, "kind": rule.kind, "quote": shown or None, **counts})


def _may_leak(decision: Decision, rules: Sequence[Rule]) -> bool:
    """What a prohibition matched may be a secret."""
    return any(rule.id in decision.broken and rule.kind == "omission" for rule in rules)


def _masked(value: Any, rules: Sequence[Rule]) -> Any:
    if isinstance(value, dict):
        return {name: _masked(inner, rules) for name, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner, rules) for inner in value]
    return mask(value, rules) if isinstance(value, str) else value
