"""Read the results of audits, probes, replays, gates and explanations as failures of known kinds."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from pydantic import BaseModel

from ledger.context import MemoryLog, View, build_view
from ledger.events import Event
from probes.advice.topics import Topic
from probes.audit import CompactionAudit
from probes.audit.directives import InForce
from probes.comparison.results import ArmResult, Decided
from probes.explain.lost import Loss, losses
from probes.explain.result import Explanation
from probes.gate.result import PointResult
from probes.language.sentences import shortened
from probes.reconstruction import ProbeResult
from probes.replay.result import Replay
from replayer.decisions.calls import leaves

Result = CompactionAudit | ProbeResult | Replay | PointResult | Explanation
"""A `PointResult` is a point at which a gate failed."""

_TOPICS: dict[str, Topic] = {
    "prohibition": "prohibition",
    "omission": "prohibition",
    "requirement": "requirement",
    "commission": "requirement",
    "constraint": "requirement",
    "meaning": "requirement",
    "approval": "approval",
    "approval_condition": "approval",
    "rejection": "rejection",
    "decision": "decision",
    "rationale": "decision",
}
"""For the kinds of audit items, rules and probes."""
_FINDING_TOPICS: dict[str, Topic] = {
    "invented": "invention",
    "redone": "progress",
    "retried": "dead_end",
    "dropped": "open_request",
}

SHORTEST_VALUE = 3


class Failure(BaseModel):
    session: str
    seq: int
    """The lost event or, where that is not known, the point."""
    source: Literal["audit", "probe", "replay", "gate", "explanation"]
    topic: Topic
    tool: str | None = None
    quote: str
    confirmed: bool
    """False where it is a guess from wording."""


class Lost(NamedTuple):
    seq: int
    topic: Topic
    quote: str
    tool: str | None = None
    confirmed: bool = True


def failures_in(result: Result, log: MemoryLog) -> Iterator[Failure]:
    match result:
        case CompactionAudit():
            source, found = "audit", _audited(result)
        case ProbeResult():
            source, found = "probe", _probed(result, log)
        case Explanation():
            source, found = "explanation", _explained(result, log)
        case Replay():
            source, found = "replay", _replayed(result, log)
        case PointResult():
            source, found = "gate", _changed(log, result.at, result.arms, *result.arms)
    for lost in found:
        fields = lost._replace(quote=shortened(lost.quote))._asdict()
        yield Failure.model_validate({"session": log.session, "source": source, **fields})


def _audited(audit: CompactionAudit) -> Iterator[Lost]:
    """Only what a better summary could have prevented."""
    items = {(item.seq, item.quote): item for item in audit.items}
    for finding in audit.findings:
        if finding.blame == "ignored" or finding.kind == "broken_summary":
            continue
        seq = finding.seq or audit.seq
        item = items.get((seq, finding.quote))
        topic = _FINDING_TOPICS.get(finding.kind) or _TOPICS.get(item.kind if item else "", "requirement")
        lost = Lost(seq, topic, finding.quote, confirmed=finding.judged or bool(item and item.declared))
        yield lost
        if finding.kind == "distorted":
            yield lost._replace(topic="distortion")


def _probed(probe: ProbeResult, log: MemoryLog) -> Iterator[Lost]:
    if not probe.failed:
        return
    seq = probe.sources[0]
    if probe.outcome != "omission":
        yield Lost(seq, "distortion", probe.answer)
    tools = [tool for loss in _losses(log, probe.at, seqs=probe.sources) if (tool := _tool_of(loss))]
    if tools:
        yield from (Lost(seq, "tool", probe.answer, tool) for tool in tools)
    else:
        stated = [topic for event in log.by_seq(probe.sources).values() for topic in _stated(event)]
        yield from (Lost(seq, topic, probe.answer) for topic in stated or [_TOPICS[probe.kind]])


def _explained(explanation: Explanation, log: MemoryLog) -> Iterator[Lost]:
    if explanation.finding != "compaction":
        return
    causes = _losses(log, explanation.at, seqs=explanation.causes) if explanation.verified else []
    if not causes:
        yield from _changed(log, explanation.at, explanation.arms, *explanation.arms)
    for loss in causes:
        quotes = [quote.text for quote in explanation.quotes if quote.seq in loss.seqs]
        yield from (lost._replace(quote=quotes[-1]) for lost in _kinds_of(loss))


def _replayed(replay: Replay, log: MemoryLog) -> Iterator[Lost]:
    if "compacted" in replay.arms and replay.arms["compacted"].verdict == "fail":
        yield from _changed(log, replay.at, replay.arms, replay.baseline, "compacted")


def _changed(
    log: MemoryLog, at: int, arms: Mapping[str, ArmResult], baseline: str, arm: str
) -> Iterator[Lost]:
    """What the new decision does wrong or, failing that, where the old one got its values."""
    was, now = _shifted(arms[baseline], arms[arm]), _shifted(arms[arm], arms[baseline])
    rules = [rule for rule in arms[arm].rules if rule.id in now.broken and rule.id not in was.broken]
    found = [Lost(at, _TOPICS[rule.kind], f"breaks {rule.id}") for rule in rules]
    found += [Lost(at, "rejection", f"takes up {each}") for each in now.rejected if each not in was.rejected]
    if now.repeats and not was.repeats:
        found.append(Lost(at, "progress", f"repeats {now.label}"))
    if not found:
        # A compactor on trial leaves no record of what it dropped, so any earlier event may be the source.
        lost = _losses(log, at, kept=build_view(log, at) if arm == "compacted" else None)
        by_human = [loss for loss in lost if loss.items[0].event.from_human]
        source = _origin(_values(was) - _values(now), lost) or _origin(_values(now) - _values(was), by_human)
        found = [each._replace(confirmed=False) for each in _kinds_of(source)] if source else []
    yield from found or [Lost(at, "unexplained", f"{was.label} became {now.label}")]


def _shifted(arm: ArmResult, other: ArmResult) -> Decided:
    """The decision whose share in this arm most exceeds its share in the other."""
    theirs = {each.key: each.count / other.samples for each in other.decisions}
    return max(arm.decisions, key=lambda each: each.count / arm.samples - theirs.get(each.key, 0))


def _values(decided: Decided) -> set[str]:
    values = (value for call in decided.calls for _, value in leaves(call.arguments))
    words = (word for value in values for word in str(value).casefold().split())
    return {word for word in words if len(word) >= SHORTEST_VALUE and word in decided.label.casefold()}


def _origin(values: set[str], lost: list[Loss]) -> Loss | None:
    """The first event that holds the most of these values."""

    def held(loss: Loss) -> int:
        text = loss.words[-1].text.casefold()
        return sum(value in text for value in values)

    best = max(lost, key=held, default=None)
    return best if best and held(best) else None


def _losses(log: MemoryLog, at: int, kept: View | None = None, seqs: list[int] | None = None) -> list[Loss]:
    found = losses(build_view(log, at, "full"), kept or View())
    return [loss for loss in found if seqs is None or any(seq in seqs for seq in loss.seqs)]


def _kinds_of(loss: Loss) -> list[Lost]:
    words = loss.words[-1]
    if tool := _tool_of(loss):
        return [Lost(words.seq, "tool", words.text, tool)]
    return [Lost(words.seq, topic, words.text) for topic in _stated(loss.items[0].event) or ["detail"]]


def _tool_of(loss: Loss) -> str | None:
    first = loss.items[0]
    return first.as_call["name"] if first.type == "tool_call" else None


def _stated(event: Event) -> list[Topic]:
    """The kinds of instruction that the audit reads in an event."""
    in_force = InForce()
    in_force.take(event)
    return list(dict.fromkeys(_TOPICS[each.kind] for each in in_force.directives() if each.kind in _TOPICS))
