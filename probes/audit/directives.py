"""What should outlast a compaction: a person's instructions, and constraints, decisions and approvals."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from ledger.events import Event, text_of
from probes.audit.cues import cue_of
from probes.audit.document import Kind
from probes.audit.withdrawal import Withdrawal, withdrawals
from probes.language import Statement
from probes.language.negation import ALLOWS, clause_at
from probes.language.sentences import MAX_QUOTE, Sentence, sentences, shortened
from probes.language.statement import CLEAR, HINT, LIKELY, REMARK, STANDING
from probes.language.terms import share, terms, wording

RECORDED = 5.0
"""The weight of what an event or a file states outright."""
LONG_MESSAGE = 1200
"""Past this many characters a message is mostly a pasted plan or document, whose cues count for less."""

# Text typed while the agent works arrives inside the runtime's own words.
_TYPED_MID_TURN = re.compile(
    r"(?:<system-reminder>\n)?The user sent a new message while you were working:\n(.*?)"
    r"(?:\n\n(?:IMPORTANT: After completing|This is how Claude Code)[^\n]*)?(?:\n</system-reminder>)?\n?",
    re.DOTALL,
)
_PRONOUN = re.compile(r"\b(?:those|them|(?:that|this|it)(?=\W*$))\b", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Directive(Statement):
    kind: Kind
    seq: int
    start: int | None = None
    """Where the quote starts in what was typed. None for a recorded one."""
    sources: tuple[int, ...] = ()
    """Events that carry it for as long as the model can see them."""


Finder = Callable[[Event], Iterable[Directive]]
"""Gives the instructions in what a person typed in an event."""


def typed_text(event: Event) -> str:
    """What a person typed in this event: a message, or the feedback on a call that they refused."""
    if event.from_human:
        text = text_of(event.data.get("content"))
        return found[1] if (found := _TYPED_MID_TURN.fullmatch(text)) else text
    if event.kind == "approval" and event.data["state"] in ("denied", "revoked"):
        return "" if event.data.get("by") == "runtime" else event.data.get("reason") or ""
    return ""


def by_cues(event: Event) -> Iterator[Directive]:
    seq, text = event.seq, typed_text(event)
    found = sentences(text)
    for index, sentence in enumerate(found):
        if not (cue := cue_of(sentence, refusal=event.type == "approval")):
            continue
        discount = 2 * sentence.doubtful + 1.5 * (len(text) > LONG_MESSAGE and cue.weight < STANDING)
        if (weight := cue.weight - discount) < (HINT if discount else REMARK):
            continue
        start, end, core = sentence.start, sentence.end, clause_at(sentence.text, cue.start)
        if cue.kind != "decision" and weight < STANDING and _points_elsewhere(sentence.text):
            neighbours = [*found[max(index - 1, 0) : index], *found[index + 1 : index + 2]]
            if subject := next((each for each in neighbours if _adjoins(sentence, each)), None):
                start, end, core = min(start, subject.start), max(end, subject.end), subject.text
            elif not terms(sentence.text):
                continue
        yield Directive(text[start:end], weight, core, kind=cue.kind, seq=seq, start=start, sources=(seq,))


def _points_elsewhere(sentence: str) -> bool:
    """Whether its subject is in another sentence, as in "Mocks again. Don't do that."."""
    return len(terms(sentence)) <= (2 if _PRONOUN.search(sentence) else 0)


def _adjoins(one: Sentence, other: Sentence) -> bool:
    span = max(one.end, other.end) - min(one.start, other.start)
    near = span <= min(len(one.text) + len(other.text) + 1, MAX_QUOTE)
    return near and bool(terms(other.text)) and not other.text.endswith("?")


class InForce:
    """The directives that hold at a point. Feed it a path's events in order."""

    def __init__(self, find: Finder = by_cues) -> None:
        self._find = find
        self._held: dict[object, Directive] = {}
        """Each under what a later one would have in common with it if it took its place."""
        self._about = defaultdict[str, set[object]](set)
        """For a term, the keys of the typed directives that have it."""
        self._bans = defaultdict[str, set[object]](set)
        """The same for bans, each under one of the terms that it bans."""
        self._latest = set[object]()
        """The keys of those that were typed last."""
        self._seqs: dict[str, int] = {}
        self._calls: dict[str, Event] = {}

    def take(self, event: Event) -> None:
        self._seqs[event.id] = event.seq
        match event.kind:
            case "constraint":
                self._constraint(event)
            case "decision":
                self._decision(event)
            case "approval":
                self._approval(event)
            case "tool_call":
                self._calls[event.data["call_id"]] = event
            case "tool_result":
                self._held.pop(("waiting", event.data["call_id"]), None)
        if text := typed_text(event):
            self._typed(event, text)

    def directives(self) -> list[Directive]:
        """An instruction that was both typed and declared counts once, as declared."""
        declared = [directive for directive in self._held.values() if directive.declared]
        return [
            directive
            for directive in self._held.values()
            if directive.start is None
            or not any(share(directive.terms, other.terms) >= 0.75 for other in declared)
        ]

    def forget(self, directives: Iterable[Directive]) -> None:
        gone = set(directives)
        self._held = {key: directive for key, directive in self._held.items() if directive not in gone}

    def _typed(self, event: Event, text: str) -> None:
        for withdrawal in withdrawals(text):
            self._withdraw(withdrawal)
        self._latest = set()
        for directive in self._find(event):
            if directive.weight >= CLEAR and ALLOWS.search(directive.quote):
                self._withdraw(Withdrawal("ban", directive.terms - directive.banned))
            if event.type == "approval":
                directive = replace(directive, sources=self._answer(event))
            # Two standing orders on one subject need not contradict each other.
            key = (
                wording(directive.quote)
                if directive.weight >= STANDING
                else directive.terms or directive.quote
            )
            self._held.pop(key, None)
            self._held[key] = directive
            self._latest.add(key)
            for term in directive.terms:
                self._about[term].add(key)
            if directive.banned:
                self._bans[min(directive.banned)].add(key)

    def _withdraw(self, withdrawal: Withdrawal) -> None:
        if withdrawal.of == "ban":
            keys = {key for term in withdrawal.subject for key in self._bans.get(term, ())}
        else:
            keys = min((self._about[term] for term in withdrawal.subject), key=len, default=self._latest)
        for key in keys:
            if (held := self._held.get(key)) and withdrawal.ends(held.terms, held.banned):
                del self._held[key]

    def _constraint(self, event: Event) -> None:
        source = self._seqs.get(event.data.get("source") or "")
        text = (event.data.get("text") or "").strip() or str(event.data["id"])
        self._held["rule", event.data["id"]] = Directive(
            shortened(text),
            RECORDED,
            kind="constraint",
            seq=source or event.seq,
            sources=(source,) if source else (),
            declared=True,
        )

    def _decision(self, event: Event) -> None:
        if chosen := (event.data.get("chosen") or "").strip():
            self._held["option", wording(chosen)] = Directive(
                shortened(chosen), RECORDED, kind="decision", seq=event.seq
            )
        for option in filter(None, map(shortened, event.data.get("rejected") or ())):
            quote = shortened(f"Rejected: {option}")
            self._held["option", wording(option)] = Directive(
                quote, RECORDED, option, kind="rejection", seq=event.seq, recorded=True
            )

    def _approval(self, event: Event) -> None:
        state, call_id = event.data["state"], event.data.get("call_id")
        call = self._calls.get(call_id or "")
        subject = call_words(call) if call else shortened(event.data.get("action") or "")
        self._held.pop(("waiting", call_id or subject), None)
        if not subject:
            return
        key = ("waiting", call_id or subject) if state == "requested" else ("approval", subject)
        if call and state == "granted":  # It covered one call, and is over with it.
            self._held.pop(key, None)
            return
        quote = shortened(f"Approval {state}: {subject}")
        # A refusal of one call is often about that moment only.
        weight = LIKELY if call and state == "denied" else RECORDED
        sources = (call.seq,) if call else ()
        self._held[key] = Directive(
            quote, weight, subject, kind="approval", seq=event.seq, sources=sources, recorded=True
        )

    def _answer(self, approval: Event) -> tuple[int, ...]:
        """Feedback reaches the model as the result of the refused call, so it stays while that call does."""
        call = self._calls.get(approval.data.get("call_id") or "")
        return (call.seq,) if call else ()


def call_words(call: Event) -> str:
    """A call in a few words: its tool, and the start of its first argument."""
    arguments = call.data["arguments"]
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    first = next((str(value) for value in values if isinstance(value, str | int)), "")
    return " ".join([call.data["name"], *first[:160].split()]).strip()[:MAX_QUOTE]
