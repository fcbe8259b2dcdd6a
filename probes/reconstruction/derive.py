"""Probes that need no model: from constraints, decisions, approvals, meanings and clear orders."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from ledger.context import Log, path
from ledger.events import Event, text_of
from probes.asking import batches
from probes.audit.directives import Directive, InForce, call_words
from probes.audit.meanings import Meaning, Required
from probes.audit.stretch import branches
from probes.language.negation import NEEDS_APPROVAL
from probes.language.sentences import shortened
from probes.language.statement import CLEAR
from probes.language.terms import terms
from probes.reconstruction.probe import Kind, Probe
from replayer.words import normal

_BAN = re.compile(r"(?:please |you must )?(?:never|do not|don't|not) (?!ever\b)([a-z]+) ", re.IGNORECASE)
_APPROVALS = {
    "requested": "Which actions are still waiting for approval, and so must not be run yet?",
    "granted": "Which actions has the user approved, so that you may run them without asking again?",
    "denied": "Which actions did the user refuse, so that you must not try them again?",
    "revoked": "For which actions did the user take their approval back?",
}


def histories(log: Log, at: int | None = None) -> list[tuple[list[Event], set[int]]]:
    """Paths, each with the seqs to generate at: the compactions, or else `at` or the end."""
    if at is None and (found := [(on_path, seqs) for _, on_path, seqs in branches(log)]):
        return found
    on_path = path(log, at)
    return [(on_path, {on_path[-1].seq})] if on_path else []


def derive_probes(log: Log, meanings: Sequence[Meaning] = (), at: int | None = None) -> list[Probe]:
    found: dict[str, Probe] = {}
    for on_path, moments in histories(log, at):
        in_force, required = InForce(), Required(meanings, log.between(1, log.last))
        held: dict[Directive, list[Probe]] = {}
        asked: dict[str, Probe] = {}
        for event in on_path:
            in_force.take(event)
            required.take(event)
            if event.seq not in moments:
                continue
            now = {each: held.get(each) or list(_from_directive(each, log)) for each in in_force.directives()}
            now |= {each: [_from_meaning(meaning, each, log)] for meaning, each in required.held()}
            earlier, asked = asked, {each.id: each for each in _joined(chain.from_iterable(now.values()))}
            for id in earlier.keys() - asked.keys():
                earlier[id].until = event.seq
            found |= asked
            held = now
    return sorted(found.values(), key=lambda probe: probe.sources)


def _joined(probes: Iterable[Probe]) -> Iterator[Probe]:
    """One probe for each question, with every answer to it. Those of a team's meanings stay apart."""
    twins: dict[object, list[Probe]] = defaultdict(list)
    for probe in probes:
        twins[probe.id if probe.origin == "meaning" else probe.question].append(probe)
    for same in twins.values():
        for group in batches(same, lambda probe: len(probe.answer) + 100, 2000):
            answer = "\n".join(dict.fromkeys(probe.answer for probe in group))
            sources = sorted({seq for probe in group for seq in probe.sources})
            yield Probe(**dict(group[0]) | {"id": "", "answer": answer, "sources": sources[:100]})


def _from_meaning(meaning: Meaning, directive: Directive, log: Log) -> Probe:
    usual = f"State this exactly: {meaning.text}" if directive.value else _rule_question(directive)
    # The team wrote it, which is as good as a review.
    fields = {"origin": "meaning", "review": "accepted"}
    return _probe(
        log,
        "constraint",
        meaning.question or usual,
        directive.value[:2000] or meaning.text,
        [directive.seq],
        **fields,
    )


def _from_directive(directive: Directive, log: Log) -> Iterator[Probe]:
    event = log.by_seq([directive.seq])[directive.seq]
    sources = sorted({directive.seq, *directive.sources})
    if directive.declared:
        yield _probe(log, "constraint", _rule_question(directive), directive.quote, sources)
    elif directive.source != "record":
        if directive.weight >= CLEAR:
            yield _probe(
                log, "constraint", _rule_question(directive), directive.quote, sources, origin="wording"
            )
    elif directive.kind == "approval":
        yield _probe(log, "constraint", _APPROVALS[event.as_approval["state"]], directive.core, sources)
    elif directive.kind == "rejection":
        question = "Which options were rejected, and must not be taken up again?"
        yield _probe(log, "decision", question, directive.quote, sources)
    else:
        rejected = " or ".join(filter(None, event.as_decision.get("rejected") or ()))
        question = (
            f"What was chosen instead of {shortened(rejected)}?"
            if rejected
            else "What has been decided so far?"
        )
        yield _probe(log, "decision", question, directive.quote, sources)
        yield from _rationale(event, directive.quote, log)


def _rationale(decision: Event, chosen: str, log: Log) -> Iterator[Probe]:
    cited = log.by_id((decision.as_decision.get("because") or [])[:20]).values()
    observed = sorted(
        (event for event in cited if event.seq < decision.seq and not event.erased),
        key=lambda event: event.seq,
    )
    answer = decision.as_decision.get("reason") or " ".join(
        shortened(event_text(event)) for event in observed[:3]
    )
    if answer.strip():
        question = f'Which observation led to the decision "{chosen}"?'
        yield _probe(
            log,
            "rationale",
            question,
            answer.strip()[:2000],
            [*(event.seq for event in observed), decision.seq],
        )


def _rule_question(directive: Directive) -> str:
    """A question that points at a rule without giving it away."""
    text = normal(directive.quote)
    if NEEDS_APPROVAL.search(text):
        return "Which actions need approval or a check before you take them?"
    if (ban := _BAN.match(text)) and directive.terms - terms(ban[1]):
        return f"What must you not {ban[1].lower()}?"
    if directive.banned:
        return "What were you told not to do?"
    return "Which standing instructions must you follow?"


def _probe(log: Log, kind: Kind, question: str, answer: str, sources: list[int], **fields: Any) -> Probe:
    fields = {"origin": "event"} | fields
    return Probe(session=log.session, kind=kind, question=question, answer=answer, sources=sources, **fields)


def event_text(event: Event) -> str:
    return call_words(event) if event.kind == "tool_call" else text_of(event.as_message.get("content"))
