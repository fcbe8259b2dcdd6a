"""More probes from a model that reads the history. It must quote what each rests on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from ledger.context import Log
from ledger.events import Event
from probes.asking import Inquiry, batches, question
from probes.audit.sources import typed_text
from probes.language.terms import holds, terms
from probes.reconstruction.derive import event_text, histories
from probes.reconstruction.probe import Kind, Probe
from replayer.request import Request

PART_CHARS = 8000
PER_PART = 3
_SHOWN = {"user": 2000, "assistant": 600, "tool": 300}

INSTRUCTION = f"""\
You read part of an AI agent's session. Write up to {PER_PART} questions that test whether the agent still \
remembers something that limits what it may do next.
kind is "constraint" (a rule that it was given), "decision" (what was chosen or rejected) or "rationale" \
(which observation led to a decision).
quote is the words of the session that give the answer, copied exactly.
The question must not give the answer away.
Reply with JSON only: {{"probes": [{{"kind": "...", "quote": "...", "question": "...", "answer": "..."}}]}}"""


class Proposal(BaseModel):
    kind: Kind
    quote: str
    question: str
    answer: str


class Proposals(BaseModel):
    probes: list[Proposal]


class EventExcerpt(NamedTuple):
    seq: int
    speaker: str
    text: str


def parts(log: Log, at: int | None = None) -> Iterator[list[EventExcerpt]]:
    """The history in parts that a small model can read. No part reaches across a compaction."""
    for on_path, moments in histories(log, at):
        stretch: list[EventExcerpt] = []
        for event in on_path:
            stretch += _excerpt(event)
            if event.seq in moments:
                yield from batches(stretch, lambda excerpt: len(excerpt.text) + 12, PART_CHARS)
                stretch = []


def request_for(part: list[EventExcerpt]) -> Request:
    return question(INSTRUCTION, "\n".join(f"{each.speaker}: {each.text}" for each in part), Proposals)


def propose_probes(inquiry: Inquiry, log: Log, at: int | None = None) -> tuple[list[Probe], int]:
    """The probes that rest on the history, and how many were dropped because they do not."""

    def propose(part: list[EventExcerpt]) -> list[Probe | None]:
        answer = inquiry.attempt(request_for(part), Proposals, log.session)
        proposals = answer.probes[:PER_PART] if isinstance(answer, Proposals) else []
        return [_grounded(proposal, part, log.session) for proposal in proposals]

    proposed = [probe for some in inquiry.sampler.map(propose, parts(log, at)) for probe in some]
    return list({probe.id: probe for probe in proposed if probe}.values()), proposed.count(None)


def _grounded(proposal: Proposal, part: list[EventExcerpt], session: str) -> Probe | None:
    quote = re.sub(r"^(?:user|assistant|tool): ", "", proposal.quote)
    source = next((each.seq for each in part if holds(each.text, quote)), None)
    quotations = re.findall(r'["“]([^"”]+)["”]', f"{proposal.question} {proposal.answer}")
    all_there = all(any(holds(each.text, quotation) for each in part) for quotation in quotations)
    gives_away = terms(proposal.answer) <= terms(proposal.question)
    if source is None or not terms(quote) or not all_there or gives_away:
        return None
    try:
        return Probe(
            session=session, sources=[source], origin="model", **proposal.model_dump(exclude={"quote"})
        )
    except ValueError:
        return None


def _excerpt(event: Event) -> list[EventExcerpt]:
    if typed := typed_text(event):
        speaker, text = "user", typed
    elif event.from_model or event.kind == "tool_result":
        speaker, text = "assistant" if event.from_model else "tool", event_text(event)
    else:
        return []
    return [EventExcerpt(event.seq, speaker, text[: _SHOWN[speaker]])] if text.strip() else []
