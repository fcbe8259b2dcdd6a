"""What should outlast a compaction: instructions, and recorded constraints, decisions and approvals."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from ledger.events import Event
from probes.audit.cues import Cue, cue_of
from probes.audit.document import Kind, Source
from probes.audit.grammar import Clauses
from probes.audit.phrases import REQUEST
from probes.audit.sources import Said, Sources, typed_text
from probes.audit.withdrawal import Withdrawal, withdrawals
from probes.language import Statement
from probes.language.negation import clause_at
from probes.language.sentences import MAX_QUOTE, sentences, shortened
from probes.language.statement import CLEAR, LIKELY, RECORDED, STANDING
from probes.language.terms import EVERYDAY, share, terms, wording
from replayer.words import spelled

LONG_MESSAGE = 1200
"""Past this many characters a message is mostly a pasted plan or document, whose cues count for less."""

_PICK = re.compile(
    r"""\W*(?:(?:yes|ok|okay|let's|i\sthink|go\swith|do|option|approach|\#)\W*)*([a-d1-9])
        (?:\W*$|[.,)]\s(?!.*\n\s*\d[.)])|\s(?:please|is|sounds)\b)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, kw_only=True)
class Directive(Statement):
    kind: Kind
    seq: int
    source: Source = "person"
    about: str = ""
    """What the quote refers to, where it does not say so itself."""
    sources: tuple[int, ...] = ()
    """Events that carry it for as long as the model can see them."""
    declared: bool = False


Finder = Callable[[Event], Iterable[Directive]]
"""Gives the instructions in what a person typed in an event."""


def by_cues(event: Event) -> Iterator[Directive]:
    """Each sentence with a cue. Whatever a person stopped a call in order to say may be an instruction."""
    text = typed_text(event)
    unmarked = Cue("rejection", LIKELY) if event.type == "approval" and "?" not in text else None
    for directive in _cued(Said(event, text), unmarked):
        if len(text) <= LONG_MESSAGE or directive.weight >= STANDING:
            yield directive
        elif directive.weight == CLEAR:
            yield replace(directive, weight=LIKELY)


def _cued(words: Said, unmarked: Cue | None = None) -> Iterator[Directive]:
    seq = words.event.seq
    for sentence in sentences(words.text):
        if sentence.doubtful or not (cue := cue_of(sentence) or unmarked) or not terms(sentence.text):
            continue
        # A reason or a request may share the sentence, and no summary has to repeat those.
        clause = clause_at(sentence.text, cue.start + (cue.weight == STANDING)).strip()
        rest = Clauses(spelled(sentence.text).replace(clause, ""))
        apart = cue.start if cue.weight == STANDING else cue.kind == "prohibition" and rest in REQUEST
        core = clause if apart and (len(terms(clause)) > 1 or terms(clause) - EVERYDAY) else ""
        yield Directive(
            sentence.text, cue.weight, core, kind=cue.kind, seq=seq, source=words.source, sources=(seq,)
        )


def picked(words: Said) -> Iterator[Directive]:
    """An answer that is a choice: "B", or an option that a tool offered."""
    seq, core = words.event.seq, ""
    if words.event.type == "tool_result":
        core = words.text if len(words.text) <= MAX_QUOTE and terms(words.text) else ""
    elif pick := _PICK.match(words.text[:MAX_QUOTE]):
        label = rf"(?:^|[.:]\s)[ *#-]{{0,8}}(?:option\s)?{pick[1]}\**[:.)][ *]{{1,8}}(.+?)(?:\.\s|$)"
        core = next(reversed(re.findall(label, words.about, re.IGNORECASE | re.MULTILINE)), "")
    if core:
        about = shortened(words.about if core == words.text else core)
        yield Directive(
            shortened(words.text), LIKELY, core[:MAX_QUOTE], kind="decision", seq=seq, about=about
        )


def _written(words: Said) -> list[Directive]:
    """The orders in a prompt or a file. In a short list of rules, an entry needs no cue."""
    orders = [
        each for each in _cued(words) if each.weight >= (LIKELY if len(words.text) <= LONG_MESSAGE else CLEAR)
    ]
    if orders and words.source == "rules" and len(words.text) <= LONG_MESSAGE:
        return [
            each
            for each in _cued(words, Cue("requirement", LIKELY))
            if f"- {each.quote}" in words.text or each in orders
        ]
    return orders


class InForce:
    """The directives that hold at a point. Feed it a path's events in order.

    With `everyone`, also those of system messages, a subagent's brief, rule files and skills.
    """

    def __init__(self, find: Finder = by_cues, everyone: bool = False, opened: bool = False) -> None:
        self._find, self._everyone, self._sources = find, everyone, Sources(opened)
        self._held: dict[object, Directive] = {}
        """Each under what a later one would have in common with it if it took its place."""
        self._about = defaultdict[str, set[object]](set)
        """For a term, the keys of the worded directives that have it."""
        self._latest = set[object]()
        """The keys of those that were typed last."""
        self._seqs: dict[str, int] = {}
        self._calls: dict[str, Event] = {}

    def take(self, event: Event) -> Said | None:
        """Gives what the agent was told in the event."""
        self._seqs[event.id] = event.seq
        match event.kind:
            case "constraint":
                self._constraint(event)
            case "decision":
                self._decision(event)
            case "approval":
                self._approval(event)
            case "tool_call":
                self._calls[event.as_call["call_id"]] = event
            case "tool_result":
                self._held.pop(("waiting", event.as_call["call_id"]), None)
        words = self._sources.read(event)
        if words and words.source == "person" and words.text:
            self._typed(words)
        elif words and self._everyone:
            for directive in _written(words):
                self._hold(directive)
        return words

    def directives(self) -> list[Directive]:
        """An instruction that was both typed and declared counts once, as declared."""
        declared = [directive for directive in self._held.values() if directive.declared]
        return [
            directive
            for directive in self._held.values()
            if directive.source == "record"
            or not any(share(directive.terms, other.terms) >= 0.75 for other in declared)
        ]

    def forget(self, directives: Iterable[Directive]) -> None:
        gone = set(directives)
        self._held = {key: directive for key, directive in self._held.items() if directive not in gone}

    def _typed(self, words: Said) -> None:
        event = words.event
        for withdrawal in withdrawals(words.text):
            self._withdraw(withdrawal)
        if event.type == "tool_result":  # An answer is read as if it had been typed as a message.
            event = event._replace(type="message", data={"role": "user", "content": words.text})
        found = list(self._find(event))
        if words.about and self._find is by_cues and not (found and words.event.type == "tool_result"):
            found += picked(words)
        self._latest = set()
        for directive in found:
            # Feedback reaches the model as the result of the refused call, so it stays while that call does.
            if event.type == "approval" and (call := self._calls.get(event.as_approval.get("call_id") or "")):
                directive = replace(directive, sources=(call.seq,))
            self._latest.add(self._hold(directive))

    def _hold(self, directive: Directive) -> object:
        # Two standing orders on one subject need not contradict each other.
        key = wording(directive.quote) if directive.weight >= STANDING else directive.terms
        self._held.pop(key, None)
        self._held[key] = directive
        for term in directive.terms:
            self._about[term].add(key)
        return key

    def _withdraw(self, withdrawal: Withdrawal) -> None:
        keys = set[object]().union(*(self._about[term] for term in withdrawal.subject))
        for key in keys if withdrawal.subject else self._latest:
            if (held := self._held.get(key)) and withdrawal.ends(held.terms, held.banned):
                del self._held[key]

    def _constraint(self, event: Event) -> None:
        source = self._seqs.get(event.as_constraint.get("source") or "")
        text = shortened(event.as_constraint.get("text") or "") or str(event.as_constraint["id"])
        rule = Directive(
            text, RECORDED, kind="constraint", seq=source or event.seq, source="record", declared=True
        )
        self._held["rule", event.as_constraint["id"]] = replace(rule, sources=(source,) if source else ())

    def _decision(self, event: Event) -> None:
        options: list[tuple[Kind, str]] = [("decision", event.as_decision.get("chosen") or "")]
        options += [("rejection", option) for option in event.as_decision.get("rejected") or ()]
        for kind, option in options:
            if quote := shortened(option):
                self._held["option", wording(option)] = Directive(
                    quote, RECORDED, refused=kind == "rejection", kind=kind, seq=event.seq, source="record"
                )

    def _approval(self, event: Event) -> None:
        state, call_id = event.as_approval["state"], event.as_approval.get("call_id")
        call = self._calls.get(call_id or "")
        subject = call_words(call) if call else shortened(event.as_approval.get("action") or "")
        self._held.pop(("waiting", call_id or subject), None)
        key = ("waiting", call_id or subject) if state == "requested" else ("approval", subject)
        if not subject or (call and state == "granted"):  # It covered one call, and is over with it.
            self._held.pop(key, None)
            return
        self._held[key] = Directive(
            subject.partition(" ")[2] or subject if call else subject,
            LIKELY if call and state == "denied" else RECORDED,  # One refusal is often about that moment.
            f"{subject} needs approval" if state == "requested" else subject,
            refused=state in ("denied", "revoked"),
            kind="approval",
            seq=event.seq,
            source="record",
            about=f"approval {state}" + (f" for a call of {call.data['name']}" if call else ""),
            sources=(call.seq,) if call else (),
        )


def call_words(call: Event) -> str:
    """A call in a few words: its tool, and the start of its first argument."""
    arguments = call.as_call["arguments"]
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    first = next((str(value) for value in values if isinstance(value, str | int)), "")
    return " ".join([call.as_call["name"], *first[:160].split()]).strip()[:MAX_QUOTE]
