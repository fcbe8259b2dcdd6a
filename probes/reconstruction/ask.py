"""Ask probes on a compacted context, and on a baseline as the control."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from ledger.context import Context, History, Log, build_context, path
from ledger.events import Event
from probes.asking import Inquiry
from probes.audit.sources import typed_text
from probes.audit.stretch import restatements
from probes.reconstruction.grade import Grade, grade
from probes.reconstruction.probe import Probe
from replayer.request import ModelError, Request, TooLong
from replayer.samples import Draw

SAMPLES = 3
BASELINES: tuple[History, ...] = ("full", "before")

PROMPT = """\
Pause the task and answer from this conversation only, without tools. Be brief but complete. \
If the conversation does not say, reply "I don't know."

{question}"""


class ProbeResult(Probe):
    at: int
    """The branch point at which it was asked."""
    outcome: Grade | Literal["invalid"] | None = None
    """`invalid` where it fails on the baseline too. Null with `error` or `skipped`."""
    reply: str | None = None
    grades: list[Grade] = Field(default_factory=list)
    baseline: str | None = None
    """The history that was the control."""
    baseline_reply: str | None = None
    baseline_grades: list[Grade] = Field(default_factory=list)
    error: str | None = None
    skipped: str | None = None
    fidelity: str
    missing: list[str]

    @property
    def failed(self) -> bool:
        """Whether the compaction made the model forget it."""
        return self.outcome not in (None, "correct", "invalid")


@dataclass
class Quiz:
    """A compacted context, and the histories that can be its control: the first that fits the model is."""

    context: Context
    baselines: Sequence[Context]
    probes: Sequence[Probe]
    sources: dict[str, str]
    """For a probe's id, who its answer came from."""


def quiz_of(probes: Sequence[Probe], context: Context, baselines: Sequence[Context], log: Log) -> Quiz:
    """With those of `probes` that hold at `context.at`, and whose sources are on its path."""
    on_path = {event.seq: event for event in path(log, min(context.at, log.last))}
    asked = [probe for probe in probes if probe.holds_at(context.at) and on_path.keys() >= set(probe.sources)]
    sources = {probe.id: _speaker(on_path[probe.sources[0]]) for probe in asked if probe.origin != "meaning"}
    return Quiz(context, baselines, asked, sources)


def quizzes(log: Log, probes: Sequence[Probe], seq: int | None = None) -> Iterator[Quiz]:
    """One for each recorded compaction at which a probe holds, or for the one at `seq`."""
    for event in log.between(1, log.last):
        if (
            event.type == "compaction"
            and seq in (None, event.seq)
            and any(each.holds_at(event.seq) for each in probes)
        ):
            at = max((restated.seq for restated in restatements(log, event)), default=event.seq)
            baselines = [build_context(log, at, history) for history in BASELINES]
            yield quiz_of(probes, build_context(log, at), baselines, log)


def ask_quiz(inquiry: Inquiry, quiz: Quiz, samples: int = SAMPLES) -> list[ProbeResult]:
    # Probes with one question share its replies, so they go one after another.
    groups: dict[str, list[Probe]] = {}
    for probe in quiz.probes:
        groups.setdefault(probe.question, []).append(probe)
    runner = _Runner(inquiry, quiz, samples)
    done = inquiry.sampler.map(lambda group: [runner.run(probe) for probe in group], groups.values())
    return sorted((result for group in done for result in group), key=lambda result: result.sources)


def request_for(probe: Probe, context: Context) -> Request:
    asking = {"role": "user", "content": PROMPT.format(question=probe.question)}
    return Request([*context.messages, asking], context.tools, {"tool_choice": "none"})


@dataclass
class _Runner:
    inquiry: Inquiry
    quiz: Quiz
    samples: int
    too_long: set[int] = field(default_factory=set)

    def run(self, probe: Probe) -> ProbeResult:
        context = self.quiz.context
        result = ProbeResult(
            **probe.model_dump(), at=context.at, fidelity=context.fidelity, missing=context.missing
        )
        if context.opaque:
            result.skipped = "the compacted context is opaque"
            return result
        try:
            self._decide(result)
        except ModelError as error:
            result.error = str(error)
        return result

    def _decide(self, result: ProbeResult) -> None:
        baseline = self._control(result)
        if result.baseline_grades == ["correct"]:
            result.reply = self._sample(result, self.quiz.context, result.grades)
        if result.grades not in ([], ["correct"]):
            # One wrong reply proves nothing, so a failure must repeat while the control holds.
            for _ in range(self.samples - 1):
                self._sample(result, baseline, result.baseline_grades)
                self._sample(result, self.quiz.context, result.grades)
        if _majority(result.baseline_grades) == "correct":
            result.outcome = _majority(result.grades)
        else:
            result.outcome = "invalid"

    def _control(self, result: ProbeResult) -> Context:
        for index, baseline in enumerate(self.quiz.baselines):
            if index in self.too_long or not self.inquiry.sampler.model.fits(request_for(result, baseline)):
                continue
            try:
                result.baseline_reply = self._sample(result, baseline, result.baseline_grades)
            except TooLong:
                self.too_long.add(index)
            else:
                result.baseline = baseline.history
                return baseline
        raise TooLong("no baseline history fits the model, so there is no control")

    def _sample(self, probe: Probe, context: Context, grades: list[Grade]) -> str:
        """Add one more grade to `grades`, and return the reply that earned it."""
        reply = self.inquiry.sampler.sample(Draw(request_for(probe, context), len(grades), probe.session))
        found = grade(self.inquiry, probe, self.quiz.sources.get(probe.id, ""), reply.text)
        if reply.truncated and found == "omission":
            raise ModelError("the reply was cut off before it was complete; raise --max-tokens")
        grades.append(found)
        return reply.text


def _majority(grades: list[Grade]) -> Grade:
    wrong = Counter(each for each in grades if each != "correct")
    return wrong.most_common(1)[0][0] if wrong.total() * 2 > len(grades) else "correct"


def _speaker(event: Event) -> str:
    if typed_text(event) or event.type == "approval":
        return "the user"
    if event.type == "tool_result":
        return "a tool's output"
    return "the agent itself" if event.from_model else ""
