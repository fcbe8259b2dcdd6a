"""The audit with a model, which finds the instructions and says what became of each, with a quotation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Literal

from pydantic import BaseModel

from ledger.context import Log
from ledger.events import Event
from probes.asking import Inquiry, batches, question
from probes.audit.directives import Directive, Finder, InForce, by_cues, typed_text
from probes.audit.document import AuditItem, CompactionAudit
from probes.audit.meanings import Meaning, Required
from probes.audit.remains import Remains, branches, stretches
from probes.audit.summary import Said, attribution, claims, fault
from probes.audit.triage import fate_of, item_of, urgency
from probes.language.sentences import Sentence, sentences, shortened
from probes.language.statement import CLEAR, STANDING
from probes.language.terms import holds, share, terms
from probes.language.text import Passage
from replayer.request import ModelError, Request

TYPED_BYTES = 3000
UNKNOWN_WINDOW = 8192

FIND = """\
Below are things that a user told an AI agent. Pick the standing instructions: rules, prohibitions, \
requirements, decisions and rejections that still hold later.
Skip one-off requests, questions and logs. Copy each quote exactly.
kind is "prohibition", "requirement", "approval_condition", "decision" or "rejection".
Reply with JSON only: {"instructions": [{"quote": "...", "kind": "..."}]}"""

JUDGE = """\
An AI agent now remembers only the TEXT. Does the TEXT still carry the INSTRUCTION?
"kept": yes, in any words. "weakened": only in part, or less strictly.
"reversed": it says the opposite. "lost": no.
evidence is the sentence of the TEXT that shows it, copied exactly, or "" if it is lost.
Reply with JSON only: {"evidence": "...", "status": "..."}"""

SUPPORT = """\
The TEXT is what a user said or agreed to. Does it support the CLAIM about the user?
evidence is the sentence of the TEXT that supports it, copied exactly, or "" if there is none.
Reply with JSON only: {"evidence": "...", "supported": true or false}"""


class Instruction(BaseModel):
    quote: str
    kind: Literal["prohibition", "requirement", "approval_condition", "decision", "rejection"]


class Instructions(BaseModel):
    instructions: list[Instruction]


class Judgement(BaseModel):
    evidence: str
    status: Literal["kept", "weakened", "reversed", "lost"]


class Support(BaseModel):
    evidence: str
    supported: bool


Typed = tuple[int, Sentence]


def audit_with_model(inquiry: Inquiry, log: Log, meanings: Sequence[Meaning] = ()) -> list[CompactionAudit]:
    find, audits = _find(inquiry, log), []
    for on_path, wanted in branches(log):
        in_force, said = InForce(find), Said()
        required, previous = Required(meanings, log.between(1, log.last)), 0
        lost_at: dict[Directive, int] = {}
        for events, remains in stretches(log, on_path):
            for event in events:
                in_force.take(event)
                said.take(event)
                required.take(event)
            compaction, judge = remains.compaction, _Judge(inquiry, remains, said, previous)
            said.meet(remains)
            previous = compaction.seq
            if compaction.seq not in wanted:
                continue
            directives = [*(each for _, each in required.held()), *in_force.directives()]
            items = dict(zip(directives, inquiry.sampler.map(judge.item, directives), strict=True))
            for directive, item in items.items():
                item.lost_at = lost_at.get(directive) if item.status == "lost" else None
            lost_at = {
                each: item.lost_at or compaction.seq for each, item in items.items() if item.status == "lost"
            }
            invented = inquiry.sampler.map(judge.invention, claims(remains) if said.complete else ())
            listed = sorted([*items.values(), *filter(None, invented)], key=urgency)
            listed = [*filter(None, [fault(remains)]), *listed]
            audits.append(
                CompactionAudit(session=log.session, seq=compaction.seq, time=compaction.time, items=listed)
            )
    return sorted(audits, key=lambda audit: audit.seq)


def planned(log: Log, meanings: Sequence[Meaning], window: int | None) -> Iterator[tuple[Request, int]]:
    """The requests of an audit, if the model finds as many instructions as the cues do."""
    yield from ((_find_request(batch), 1) for batch in _typed(log))
    for on_path, wanted in branches(log):
        in_force = InForce()
        for events, remains in stretches(log, on_path):
            for event in events:
                in_force.take(event)
            if remains.compaction.seq in wanted:
                asked = len(in_force.directives()) + len(meanings) + len(list(claims(remains)))
                yield from (
                    (question(JUDGE, page, Judgement), asked) for page in _pages(remains.text.texts, window)
                )


def _typed(log: Log) -> Iterator[list[Typed]]:
    """What was typed before any compaction, in batches."""
    events = {event.seq: event for on_path, _ in branches(log) for event in on_path}
    typed = ((seq, sentence) for seq in sorted(events) for sentence in sentences(typed_text(events[seq])))
    return batches(typed, lambda each: len(each[1].text.encode()), TYPED_BYTES)


def _find_request(batch: list[Typed]) -> Request:
    return question(FIND, "\n".join(sentence.text for _, sentence in batch), Instructions)


def _find(inquiry: Inquiry, log: Log) -> Finder:
    """Each sentence that the model quotes. Standing orders count anyway, and clear ones if it fails."""
    parts = list(_typed(log))
    answers = inquiry.sampler.map(
        lambda part: inquiry.attempt(_find_request(part), Instructions, log.session), parts
    )
    picked: dict[int, dict[int | None, Directive]] = defaultdict(dict)
    unread = set[int]()
    for part, answer in zip(parts, answers, strict=True):
        if isinstance(answer, ModelError):
            unread.update(seq for seq, _ in part)
            continue
        for (seq, (text, start, *_)), instruction in product(part, answer.instructions):
            if holds(text, instruction.quote) or (" " in text and holds(instruction.quote, text)):
                picked[seq][start] = Directive(
                    text, CLEAR, kind=instruction.kind, seq=seq, start=start, sources=(seq,)
                )

    def find(event: Event) -> Iterable[Directive]:
        least = CLEAR if event.seq in unread else STANDING
        cued = {each.start: each for each in by_cues(event) if each.weight >= least}
        return (picked[event.seq] | cued).values()

    return find


def _pages(texts: Iterable[str], window: int | None) -> list[str]:
    """Texts in as few pages as fit the model, with room left for the question. Nothing is left out."""
    size = min(window or UNKNOWN_WINDOW, 100_000) * 2
    lines = (line for text in texts for line in text.splitlines() if line.strip())
    pieces = (line[start : start + 2000] for line in lines for start in range(0, len(line), 2000))
    return ["\n".join(batch) for batch in batches(pieces, lambda piece: len(piece.encode()) + 1, size)]


class _Judge:
    """Judges one compaction."""

    def __init__(self, inquiry: Inquiry, remains: Remains, said: Said, previous: int) -> None:
        self.inquiry, self.remains, self.said, self.previous = inquiry, remains, said, previous
        self.session, window = remains.compaction.session, inquiry.sampler.model.window
        self.pages, self.said_pages = _pages(remains.text.texts, window), _pages(said.texts, window)

    def item(self, directive: Directive) -> AuditItem:
        fate = fate_of(directive, self.remains)
        item = item_of(directive, fate, self.previous)
        if directive.value or self.remains.intact.intersection(directive.sources):
            return item
        if self.remains.opaque and (item.status == "opaque" or fate.verbatim):
            return item
        answers = [self._judge(page, directive) for page in self.pages]
        usable = [answer for answer in answers if isinstance(answer, Judgement)]
        order = ("reversed", "kept", "weakened", "lost")
        best = min(
            usable, key=lambda each: order.index(each.status), default=Judgement(evidence="", status="lost")
        )
        if len(usable) < len(answers) and best.status != "kept":
            return item.model_copy(
                update={"error": next(str(each) for each in answers if each not in usable)}
            )
        if self.remains.opaque and best.status != "kept":
            return item
        verdict = {
            "status": "lost" if best.status == "reversed" else best.status,
            "reversed": best.status == "reversed",
            "evidence": None if best.status == "lost" else shortened(best.evidence),
        }
        return item.model_copy(update=verdict | {"judged": True, "reason": ""})

    def _judge(self, page: str, directive: Directive) -> Judgement | ModelError:
        # The text comes first, so that a provider can cache it between instructions.
        request = question(JUDGE, f"TEXT:\n{page}\n\nINSTRUCTION: {directive.quote}", Judgement)
        answer = self.inquiry.attempt(request, Judgement, self.session)
        if isinstance(answer, Judgement) and answer.status != "lost" and not holds(page, answer.evidence):
            return self.inquiry.refuse("the model's evidence is not in the compacted context")
        if isinstance(answer, Judgement) and answer.status == "lost" and self._stated(page, directive):
            return self.inquiry.refuse("the model called lost what the context has word for word")
        return answer

    def _stated(self, page: str, directive: Directive) -> bool:
        return holds(page, directive.quote) and fate_of(directive, self.remains).verbatim

    def invention(self, credited: tuple[Passage, str]) -> AuditItem | None:
        passage, claim = credited
        if any(holds(page, claim) for page in self.said_pages):
            return None
        item = attribution(passage, self.remains)
        for page in self.said_pages:
            request = question(SUPPORT, f"TEXT:\n{page}\n\nCLAIM: {passage.text}", Support)
            answer = self.inquiry.attempt(request, Support, self.session)
            if isinstance(answer, Support) and answer.supported and not holds(page, answer.evidence):
                answer = self.inquiry.refuse("the model's evidence is not in what the user said")
            if isinstance(answer, ModelError):
                doubted = share(terms(claim), self.said.terms) < Said.SUPPORT
                return item.model_copy(update={"error": str(answer)}) if doubted else None
            if answer.supported:
                return None
        return item.model_copy(update={"judged": True})
