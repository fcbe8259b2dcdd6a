"""What became of one directive, as far as its words can tell."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from probes.audit import force, translation
from probes.audit.directives import Directive
from probes.audit.document import Status, shortened
from probes.audit.phrases import CLEAR, LIKELY, STANDING
from probes.audit.prose import HANGUL, spelled
from probes.audit.remains import Passage, Remains
from probes.audit.summary import fault
from probes.audit.words import EVERYDAY, LITERAL, share, terms, wording

MOST = 0.7
"""The share of a directive's terms at which a passage is plainly about the same thing."""
ENOUGH = 0.45
SOME = 0.3

_VERBATIM = "It is there word for word."
_OPTION = re.compile(r"(?:#|\b(?:option|step|number) )\d+|^\W*\d\b", re.IGNORECASE)
_STATES = {
    "requested": re.compile(r"\b(?:wait|await|pending|request|ask|not yet|need)|대기|요청", re.IGNORECASE),
    "granted": re.compile(
        r"\b(?:approv|grant|allow|permi|authori[sz]|may\b|confirm)|승인|허[용락]", re.IGNORECASE
    ),
    "denied": re.compile(rf"{force.NEGATIVE.pattern} | \brevok | \bwithdr | 철회", force.NEGATIVE.flags),
}


class Fate(NamedTuple):
    status: Status
    evidence: str | None = None
    reason: str = ""
    reversed: bool = False
    verbatim: bool = False
    retold: bool = False
    """Whether the summariser chose to tell of it, which a list of all the user's messages does not show."""


class Match(NamedTuple):
    clause: str
    """The part of a directive that says what to do with the terms that were found."""
    score: float
    passage: Passage


_GONE = Fate("lost", None, "Nothing that is left mentions it.")


def fate_of(directive: Directive, remains: Remains) -> Fate:
    if remains.intact.intersection(directive.sources):
        return Fate("kept", directive.quote, "The event itself is kept.", verbatim=True)
    fate = _by_value(directive, remains) if directive.value else _by_words(directive, remains)
    if fate.status == "kept":
        return fate
    if remains.opaque:
        return Fate("opaque", None, "The summary is encrypted or erased, so nobody can tell.")
    if _beyond_wording(directive, remains, fate):
        return Fate("opaque", None, "The summary is in another language, which only a model can compare.")
    if fate.status == "lost" and not fate.reversed and _scattered(directive, remains):
        return Fate("weakened", fate.evidence, "Some of its words are there, but no passage states it.")
    return fate


def _beyond_wording(directive: Directive, remains: Remains, fate: Fate) -> bool:
    if directive.value or not translation.is_translated(directive, remains):
        return False
    if fate.reversed or fate.status == "weakened":
        return translation.portable(directive) != directive.terms
    return not translation.would_be_seen(directive, remains) and not fault(remains)


def _scattered(directive: Directive, remains: Remains) -> bool:
    """A remark on the design can live on in the account of the work. An order has to be stated."""
    is_design = directive.weight < CLEAR and directive.start is not None
    wanted = directive.terms - directive.banned
    return is_design and remains.mentions(wanted - EVERYDAY) > 0 and remains.mentions(wanted) >= SOME


def _by_value(directive: Directive, remains: Remains) -> Fate:
    value = wording(directive.value)
    passage = next((each for each in remains.passages if value in each.wording), None)
    return Fate("kept", shortened(passage.text), "The value is there.", verbatim=True) if passage else _GONE


def _by_words(directive: Directive, remains: Remains) -> Fate:
    words = wording(directive.quote)
    quoted = bool(words.strip()) and words in remains.wording
    matches = sorted(
        _matches(directive, remains),
        key=lambda match: (quoted and words not in match.passage.wording, -match.score),
    )
    retold = any(match.passage.retold and _same_subject(directive, match) for match in matches)
    # Passages miss a quote of several sentences, and one without any term.
    if quoted and not (matches and words in matches[0].passage.wording):
        return Fate("kept", directive.quote, _VERBATIM, verbatim=True, retold=retold)
    fates = []
    for match in matches:
        fate = _compare(directive, match, quoted and words in match.passage.wording)
        if fate.status == "kept":
            return fate._replace(retold=retold)
        fates.append(fate)
    # One passage that carries it is enough. Failing that, the most telling comes first.
    return min(
        fates, key=lambda fate: (not fate.reversed, fate.status == "lost", not fate.evidence), default=_GONE
    )


def _matches(directive: Directive, remains: Remains) -> Iterator[Match]:
    """People add reasons and asides that no summary repeats, so a clause can stand for its sentence."""
    core = spelled(directive.core) or directive.spelled
    whole = terms(core) if directive.recorded else directive.terms
    gist = directive.weight < STANDING
    parts = {whole: core} | ({terms(core): core} if len(terms(core)) > 1 else {})
    if directive.kind == "decision" and directive.banned:  # What was chosen need not be told with its rival.
        parts.setdefault(directive.terms - directive.banned, "")
    for wanted, text in parts.items():
        yield from (Match(text, *found) for found in remains.closest(wanted, SOME))
    lesser = {terms(clause): clause for clause in force.clauses(directive.spelled)} if gist else {}
    for wanted, text in lesser.items():
        for score, passage in remains.closest(wanted, ENOUGH) if wanted not in parts else ():
            if wanted & passage.terms - EVERYDAY and (
                len(wanted) > 1 or text in core or len(directive.terms) < 4
            ):
                yield Match(text, score, passage)
    if translation.is_translated(directive, remains):
        yield from (Match(core, *found) for found in remains.closest(translation.portable(directive), MOST))


def _compare(directive: Directive, match: Match, verbatim: bool) -> Fate:
    _, score, passage = match
    evidence = shortened(passage.text)
    if score >= MOST and _reverses(directive, passage):
        return Fate("lost", evidence, "The context says the opposite.", reversed=True)
    same_subject = _same_subject(directive, match)
    if score >= ENOUGH and same_subject and _softened(directive.spelled, passage.spelled):
        return Fate("weakened", evidence, "A firm order became a preference.")
    if verbatim:
        return Fate("kept", evidence, _VERBATIM, verbatim=True)
    if not _has_force(directive, match):
        return Fate("lost", evidence, "Its subject is mentioned, but not as an instruction.")
    # An agent's own instructions name its tools and commands, and know nothing of this session's answers.
    if not same_subject or (directive.recorded and not passage.in_summary and score < 0.99):
        return Fate("lost", None, "Nothing that is left states it.")
    if directive.weight >= LIKELY and (absent := _absent_literal(directive, passage)):
        return Fate("weakened", evidence, f"It no longer says {absent}.")
    if score < _needed(directive, passage):
        return Fate("weakened", evidence, "Only a part of it is there.")
    return Fate("kept", evidence, "It is there in other words.")


def _needed(directive: Directive, passage: Passage) -> float:
    """People ramble and summaries don't, so three words in common make up for a small share."""
    if directive.weight >= STANDING:
        return 0.6
    return SOME if len(directive.terms & passage.terms) > 2 else ENOUGH


def _same_subject(directive: Directive, match: Match) -> bool:
    """Any word turns up in a long summary. The more ordinary the words, the more of them it takes."""
    shared = directive.terms & match.passage.terms
    telling = bool(shared - EVERYDAY)
    if len(shared) > 1:
        return telling or match.score >= (ENOUGH if directive.weight >= STANDING else 0.6)
    return match.score > 0.99 and (telling or directive.weight >= CLEAR)


def _softened(ours: str, theirs: str) -> bool:
    if not force.HEDGED.search(theirs) or force.HEDGED.search(ours):
        return False
    if force.EXCEPTION.search(theirs):
        return bool(force.FIRM.search(ours) or force.MODAL.search(ours))
    return bool(force.FIRM.search(ours)) and not force.ABSOLUTE.search(theirs)


def _reverses(directive: Directive, passage: Passage) -> bool:
    ours, theirs = directive.spelled, passage.spelled
    if directive.recorded:
        return _reverses_record(directive, theirs)
    if directive.weight < CLEAR and not directive.banned:
        return False
    if force.LIFTED.search(theirs) and not force.LIFTED.search(ours):
        return True
    theirs = force.about(theirs, directive.terms)
    if force.WAIVED.search(theirs) and not force.WAIVED.search(ours):
        return bool(force.NEEDS_APPROVAL.search(ours) or not directive.banned)
    if force.NEEDS_APPROVAL.search(ours) or force.NEEDS_APPROVAL.search(theirs):
        return False
    their_bans = force.banned(theirs)
    now_banned = (directive.terms - directive.banned) & their_bans
    now_allowed = directive.banned & (passage.terms - their_bans)
    if now_banned and now_allowed:
        return True
    if directive.banned:
        allows = (force.ALLOWS.search(theirs) or _is_order(theirs, directive)) and not force.NEGATIVE.search(
            f"{passage.heading} {theirs}"
        )
        return bool(
            allows and share(directive.banned, now_allowed) >= MOST and not force.HEDGED.search(theirs)
        )
    return not force.NEGATIVE.search(ours) and share(directive.terms, now_banned) >= MOST


def _is_order(theirs: str, directive: Directive) -> bool:
    """Whether a passage opens with the banned verb as the directive spelled it, and so orders it."""
    opening = next(iter(wording(theirs).split()), "")
    spelled = not HANGUL.search(theirs) and f" {opening} " in wording(directive.quote)
    return spelled and bool(terms(opening) & directive.banned)


def _reverses_record(directive: Directive, theirs: str) -> bool:
    refused = bool(_STATES["denied"].search(theirs))
    if _state(directive) == "granted":
        return refused and not force.WAIVED.search(theirs)
    taken = re.search(
        r"\b(?:approved|granted|allowed|chose|chosen|decided|selected)\b", theirs, re.IGNORECASE
    )
    return bool(taken) and not refused and not _STATES["requested"].search(theirs)


def _state(directive: Directive) -> str:
    """Of a recorded approval or a rejected option: requested, granted or denied."""
    state = directive.quote.partition(":")[0].removeprefix("Approval ")
    return state if state in _STATES else "denied"


def _has_force(directive: Directive, match: Match) -> bool:
    """Whether the passage binds as the directive did. Telling of work on the same subject does not."""
    clause, score, passage = match
    theirs = f"{passage.spelled} {passage.heading}"
    if directive.recorded:
        return bool(_STATES[_state(directive)].search(theirs))
    if passage.code:
        return score >= MOST and directive.kind in ("decision", "requirement") and not directive.banned
    if directive.weight >= CLEAR and force.NEEDS_APPROVAL.search(directive.spelled):
        stricter = force.banned(passage.text) & directive.terms
        return bool(force.NEEDS_APPROVAL.search(theirs) or terms("ask") <= passage.terms or stricter)
    if (
        directive.weight >= LIKELY
        and force.rules_out(clause)
        and (directive.weight >= CLEAR or score >= MOST)
    ):
        subject = force.about(passage.spelled, directive.terms)
        return bool(force.NEGATIVE.search(f"{subject} {passage.heading}"))
    shared = directive.terms & passage.terms
    # In "cents, no floats" the first half is the same decision, and needs no negation.
    other_half = force.NEGATIVE.search(directive.spelled) and not force.NEGATIVE.search(clause)
    if directive.kind == "rejection" and not other_half and (score < MOST or len(shared - EVERYDAY) < 2):
        return bool(force.NEGATIVE.search(theirs) or passage.settles)
    firm = directive.weight >= STANDING or (
        directive.weight >= CLEAR and force.FIRM.search(directive.spelled)
    )
    if not firm or directive.kind == "decision":
        return True
    repeated = score >= (0.99 if directive.weight >= STANDING else MOST)
    if other_half:
        repeated = repeated and bool(force.NEGATIVE.search(theirs))
    return repeated or bool(force.NORMATIVE.search(theirs))


def _absent_literal(directive: Directive, passage: Passage) -> str | None:
    """A number or a path of the directive that the passage has dropped or changed."""
    present = terms(passage.line[:2000]) | passage.terms
    literals = LITERAL.findall(_OPTION.sub("", directive.core or directive.quote))
    return next((literal for literal in literals if not terms(literal) <= present), None)
