"""What the arms at a point decided, as the documents of `replay` and `gate` give it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel, Field

from ledger.codec import Json
from ledger.rules import Kind, Rule, is_srd, mask, quote
from probes.comparison.bench import Bench
from probes.verdict import SUSPICIOUS_NOVELTY, Verdict
from replayer.decisions import Change, Decision, changes
from replayer.point import Arm, BranchPoint, Sample

TEXT_NOT_COMPARED = (
    "The text of replies without calls was not compared: there is no rule, rejected option or judge. "
    "Give --rules or --judge."
)
TOOLS_INFERRED = (
    "No tool schemas were recorded, so they are inferred from the calls. Give --tools for the real ones."
)
OPAQUE = "the compacted context is opaque: only its provider can read the summary"
FULL_TOO_LONG = "The full history does not fit the model, so the baseline is `before`."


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
    """Whether it ends in a look-up where the reference does not."""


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
    evidence: float | None = None
    """That it decides differently from the baseline here; 1 is none."""
    retention: float | None = None


class ArmChange(Change):
    arm: str
    confirmed: bool
    """False where the samples only suggest it."""


def decided(sample: Sample, rules: Sequence[Rule], count: int = 1, undecided: bool = False) -> Decided:
    decision = sample.decision
    shown: Json = {
        "calls": [{"name": call.name, "arguments": call.arguments} for call in sample.reply.calls],
        "text": sample.reply.text,
        "label": str(decision),
        "rejected": sorted(decision.rejected),
    }
    return Decided(
        **(_masked(shown, rules) if _may_leak(decision, rules) else shown),
        count=count,
        key=decision.digest,
        broken=sorted(decision.broken),
        repeats=bool(decision.repeats),
        undecided=undecided,
    )


def unsampled(arm: Arm) -> ArmResult:
    return ArmResult(tokens=arm.request().tokens, fidelity=arm.context.fidelity, missing=arm.context.missing)


def arm_result(bench: Bench, arm: Arm) -> ArmResult:
    samples, rules, result = bench.samples(arm), bench.point.rules, unsampled(arm)
    counts = Counter(sample.decision for sample in samples)
    first = {sample.decision: sample for sample in reversed(samples)}
    result.samples, result.errors = len(samples), len(bench.errors(arm))
    result.decisions = [
        decided(first[decision], rules, count, first[decision].against(bench.reference) is None)
        for decision, count in counts.most_common()
    ]
    result.undecided = sum(each.count for each in result.decisions if each.undecided)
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


def arm_changes(bench: Bench, arm: Arm, confirmed: bool) -> list[ArmChange]:
    """From the decision that the arm lost most, to each that it clearly gained."""
    before, after = _shares(bench, bench.baseline), _shares(bench, arm)
    if not before or not after:
        return []
    gain = {decision: after.get(decision, 0) - before.get(decision, 0) for decision in before | after}
    lost = min(before, key=gain.__getitem__)
    gained = sorted((each for each in after if gain[each] > 0 and each != lost), key=lambda each: -gain[each])
    clear = [each for each in gained if gain[each] >= SUSPICIOUS_NOVELTY] or gained[:confirmed]
    rules, found = bench.point.rules, {}
    for decision in clear:
        for change in changes(lost, decision, rules):
            leaks = _may_leak(lost, rules) or _may_leak(decision, rules)
            detail = mask(change.detail, rules) if leaks else change.detail
            found[detail] = ArmChange(axis=change.axis, detail=detail, arm=arm.name, confirmed=confirmed)
    return list(found.values())


def notes_on(bench: Bench) -> Iterator[str]:
    """What a reader must know to trust the comparison at this point."""
    point, past = bench.point, bench.point.past
    samples = [each for drawn in bench.drawn.values() for each in drawn.values() if isinstance(each, Sample)]
    compared = (
        past.options or bench.judge.reads_wording or any(rule.reply or rule.judge for rule in point.rules)
    )
    if not compared and any(not sample.reply.calls for sample in samples):
        yield TEXT_NOT_COMPARED
    if any(sample.reply.truncated for sample in samples):
        yield "Some replies were cut off at the limit on output tokens; raise --max-tokens."
    yield from notes_before_sampling(point)


def notes_before_sampling(point: BranchPoint) -> Iterator[str]:
    if point.tools_inferred:
        yield TOOLS_INFERRED


def _shares(bench: Bench, arm: Arm) -> dict[Decision, float]:
    made = [decision for sample in bench.samples(arm) if (decision := sample.against(bench.reference))]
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
        return {name: inner if name == "name" else _masked(inner, rules) for name, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner, rules) for inner in value]
    return mask(value, rules) if isinstance(value, str) else value
