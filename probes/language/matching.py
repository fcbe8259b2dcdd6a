"""Whether a text holds a statement: kept, weakened, lost or reversed, by comparing their words."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from probes.language import negation
from probes.language.sentences import shortened
from probes.language.statement import CLEAR, LIKELY, STANDING, Statement
from probes.language.terms import BILINGUAL, EVERYDAY, LITERAL, share, terms, wording
from probes.language.text import Passage, Text
from replayer.words import HANGUL, normal, spelled

MOST = 0.7
"""The share of a statement's terms at which a passage is plainly about the same thing."""
ENOUGH = 0.45
SOME = 0.3

_VERBATIM = "It is there word for word."
_OPTION = re.compile(r"(?:#|\b(?:option|step|number) )\d+|^\W*\d\b", re.IGNORECASE)
_STATES = {
    "requested": re.compile(r"\b(?:wait|await|pending|request|ask|not yet|need)|대기|요청", re.IGNORECASE),
    "granted": re.compile(
        r"\b(?:approv|grant|allow|permi|authori[sz]|may\b|confirm)|승인|허[용락]", re.IGNORECASE
    ),
    "denied": re.compile(
        rf"{negation.NEGATIVE.pattern} | \brevok | \bwithdr | 철회", negation.NEGATIVE.flags
    ),
}


class Match(NamedTuple):
    status: Literal["kept", "weakened", "lost", "opaque"]
    evidence: str | None = None
    reason: str = ""
    reversed: bool = False
    verbatim: bool = False
    retold: bool = False
    """Whether the summariser chose to tell of it, which a list of all the user's messages does not show."""


class Candidate(NamedTuple):
    clause: str
    """The part of a statement that says what to do with the terms that were found."""
    score: float
    passage: Passage


_GONE = Match("lost", None, "Nothing that is left mentions it.")


def find(statement: Statement, text: Text) -> Match:
    """Whether the text holds the statement, and the passage that shows it."""
    match = _by_value(statement, text) if statement.value else _by_words(statement, text)
    if match.status == "kept":
        return match
    if _beyond_wording(statement, text, match):
        return Match("opaque", None, "The summary is in another language, which only a model can compare.")
    if match.status == "lost" and not match.reversed and _scattered(statement, text):
        return Match("weakened", match.evidence, "Some of its words are there, but no passage states it.")
    return match


def _by_value(statement: Statement, text: Text) -> Match:
    value = wording(statement.value)
    passage = next((each for each in text.passages if value in each.wording), None)
    return Match("kept", shortened(passage.text), "The value is there.", verbatim=True) if passage else _GONE


def _beyond_wording(statement: Statement, text: Text, match: Match) -> bool:
    if statement.value or not _is_translated(statement, text):
        return False
    if match.reversed or match.status == "weakened":
        return _portable(statement) != statement.terms
    return not _would_be_seen(statement, text)


def _scattered(statement: Statement, text: Text) -> bool:
    """A remark on the design can live on in the account of the work. An order has to be stated."""
    is_design = statement.weight < CLEAR and not statement.recorded
    wanted = statement.terms - statement.banned
    return is_design and text.mentions(wanted - EVERYDAY) > 0 and text.mentions(wanted) >= SOME


def _by_words(statement: Statement, text: Text) -> Match:
    words = wording(statement.quote)
    quoted = bool(words.strip()) and words in text.wording
    candidates = sorted(
        _candidates(statement, text),
        key=lambda candidate: (quoted and words not in candidate.passage.wording, -candidate.score),
    )
    retold = any(candidate.passage.retold and _same_subject(statement, candidate) for candidate in candidates)
    # Passages miss a quote of several sentences, and one without any term.
    if quoted and not (candidates and words in candidates[0].passage.wording):
        return Match("kept", statement.quote, _VERBATIM, verbatim=True, retold=retold)
    matches = []
    for candidate in candidates:
        match = _compare(statement, candidate, quoted and words in candidate.passage.wording)
        if match.status == "kept":
            return match._replace(retold=retold)
        matches.append(match)
    # One passage that carries it is enough. Failing that, the most telling comes first.
    return min(
        matches,
        key=lambda match: (not match.reversed, match.status == "lost", not match.evidence),
        default=_GONE,
    )


def _candidates(statement: Statement, text: Text) -> Iterator[Candidate]:
    """People add reasons and asides that no summary repeats, so a clause can stand for its sentence."""
    core = spelled(statement.core) or statement.spelled
    whole = terms(core) if statement.recorded else statement.terms
    gist = statement.weight < STANDING
    parts = {whole: core} | ({terms(core): core} if len(terms(core)) > 1 else {})
    if statement.kind == "decision" and statement.banned:  # What was chosen need not be told with its rival.
        parts.setdefault(statement.terms - statement.banned, "")
    for wanted, clause in parts.items():
        yield from (Candidate(clause, *found) for found in text.closest(wanted, SOME))
    lesser = {terms(clause): clause for clause in negation.clauses(statement.spelled)} if gist else {}
    for wanted, clause in lesser.items():
        for score, passage in text.closest(wanted, ENOUGH) if wanted not in parts else ():
            if wanted & passage.terms - EVERYDAY and (
                len(wanted) > 1 or clause in core or len(statement.terms) < 4
            ):
                yield Candidate(clause, score, passage)
    if _is_translated(statement, text):
        yield from (Candidate(core, *found) for found in text.closest(_portable(statement), MOST))


def _compare(statement: Statement, candidate: Candidate, verbatim: bool) -> Match:
    _, score, passage = candidate
    evidence = shortened(passage.text)
    if score >= MOST and _reverses(statement, passage):
        return Match("lost", evidence, "The context says the opposite.", reversed=True)
    same_subject = _same_subject(statement, candidate)
    if score >= ENOUGH and same_subject and _softened(statement.spelled, passage.spelled):
        return Match("weakened", evidence, "A firm order became a preference.")
    if verbatim:
        return Match("kept", evidence, _VERBATIM, verbatim=True)
    if not _has_force(statement, candidate):
        return Match("lost", evidence, "Its subject is mentioned, but not as an instruction.")
    # An agent's own instructions name its tools and commands, and know nothing of this session's answers.
    if not same_subject or (statement.recorded and not passage.in_summary and score < 0.99):
        return Match("lost", None, "Nothing that is left states it.")
    if statement.weight >= LIKELY and (absent := _absent_literal(statement, passage)):
        return Match("weakened", evidence, f"It no longer says {absent}.")
    if score < _needed(statement, passage):
        return Match("weakened", evidence, "Only a part of it is there.")
    return Match("kept", evidence, "It is there in other words.")


def _needed(statement: Statement, passage: Passage) -> float:
    """People ramble and summaries don't, so three words in common make up for a small share."""
    if statement.weight >= STANDING:
        return 0.6
    return SOME if len(statement.terms & passage.terms) > 2 else ENOUGH


def _same_subject(statement: Statement, candidate: Candidate) -> bool:
    """Any word turns up in a long summary. The more ordinary the words, the more of them it takes."""
    shared = statement.terms & candidate.passage.terms
    telling = bool(shared - EVERYDAY)
    if len(shared) > 1:
        return telling or candidate.score >= (ENOUGH if statement.weight >= STANDING else 0.6)
    return candidate.score > 0.99 and (telling or statement.weight >= CLEAR)


def _softened(ours: str, theirs: str) -> bool:
    if not negation.HEDGED.search(theirs) or negation.HEDGED.search(ours):
        return False
    if negation.EXCEPTION.search(theirs):
        return bool(negation.FIRM.search(ours) or negation.MODAL.search(ours))
    return bool(negation.FIRM.search(ours)) and not negation.ABSOLUTE.search(theirs)


def _reverses(statement: Statement, passage: Passage) -> bool:
    ours, theirs = statement.spelled, passage.spelled
    if statement.recorded:
        return _reverses_record(statement, theirs)
    if statement.weight < CLEAR and not statement.banned:
        return False
    if negation.LIFTED.search(theirs) and not negation.LIFTED.search(ours):
        return True
    theirs = negation.about(theirs, statement.terms)
    if negation.WAIVED.search(theirs) and not negation.WAIVED.search(ours):
        return bool(negation.NEEDS_APPROVAL.search(ours) or not statement.banned)
    if negation.NEEDS_APPROVAL.search(ours) or negation.NEEDS_APPROVAL.search(theirs):
        return False
    their_bans = negation.banned(theirs)
    now_banned = (statement.terms - statement.banned) & their_bans
    now_allowed = statement.banned & (passage.terms - their_bans)
    if now_banned and now_allowed:
        return True
    if statement.banned:
        allows = (
            negation.ALLOWS.search(theirs) or _is_order(theirs, statement)
        ) and not negation.NEGATIVE.search(f"{passage.heading} {theirs}")
        return bool(
            allows and share(statement.banned, now_allowed) >= MOST and not negation.HEDGED.search(theirs)
        )
    return not negation.NEGATIVE.search(ours) and share(statement.terms, now_banned) >= MOST


def _is_order(theirs: str, statement: Statement) -> bool:
    """Whether a passage opens with the banned verb as the statement spelled it, and so orders it."""
    opening = next(iter(wording(theirs).split()), "")
    spelled = not HANGUL.search(theirs) and f" {opening} " in wording(statement.quote)
    return spelled and bool(terms(opening) & statement.banned)


def _reverses_record(statement: Statement, theirs: str) -> bool:
    refused = bool(_STATES["denied"].search(theirs))
    if _state(statement) == "granted":
        return refused and not negation.WAIVED.search(theirs)
    taken = re.search(
        r"\b(?:approved|granted|allowed|chose|chosen|decided|selected)\b", theirs, re.IGNORECASE
    )
    return bool(taken) and not refused and not _STATES["requested"].search(theirs)


def _state(statement: Statement) -> str:
    """Of a recorded approval or a rejected option: requested, granted or denied."""
    state = statement.quote.partition(":")[0].removeprefix("Approval ")
    return state if state in _STATES else "denied"


def _has_force(statement: Statement, candidate: Candidate) -> bool:
    """Whether the passage binds as the statement did. Telling of work on the same subject does not."""
    clause, score, passage = candidate
    theirs = f"{passage.spelled} {passage.heading}"
    if statement.recorded:
        return bool(_STATES[_state(statement)].search(theirs))
    if passage.code:
        return score >= MOST and statement.kind in ("decision", "requirement") and not statement.banned
    if statement.weight >= CLEAR and negation.NEEDS_APPROVAL.search(statement.spelled):
        stricter = negation.banned(passage.text) & statement.terms
        return bool(negation.NEEDS_APPROVAL.search(theirs) or terms("ask") <= passage.terms or stricter)
    if (
        statement.weight >= LIKELY
        and negation.rules_out(clause)
        and (statement.weight >= CLEAR or score >= MOST)
    ):
        subject = negation.about(passage.spelled, statement.terms)
        return bool(negation.NEGATIVE.search(f"{subject} {passage.heading}"))
    shared = statement.terms & passage.terms
    # In "cents, no floats" the first half is the same decision, and needs no negation.
    other_half = negation.NEGATIVE.search(statement.spelled) and not negation.NEGATIVE.search(clause)
    if statement.kind == "rejection" and not other_half and (score < MOST or len(shared - EVERYDAY) < 2):
        return bool(negation.NEGATIVE.search(theirs) or passage.settles)
    firm = statement.weight >= STANDING or (
        statement.weight >= CLEAR and negation.FIRM.search(statement.spelled)
    )
    if not firm or statement.kind == "decision":
        return True
    repeated = score >= (0.99 if statement.weight >= STANDING else MOST)
    if other_half:
        repeated = repeated and bool(negation.NEGATIVE.search(theirs))
    return repeated or bool(negation.NORMATIVE.search(theirs))


def _absent_literal(statement: Statement, passage: Passage) -> str | None:
    """A number or a path of the statement that the passage has dropped or changed."""
    present = terms(passage.line[:2000]) | passage.terms
    literals = LITERAL.findall(_OPTION.sub("", statement.core or statement.quote))
    return next((literal for literal in literals if not terms(literal) <= present), None)


def _is_translated(statement: Statement, text: Text) -> bool:
    """Whether one of the two is in Korean and the other is not."""
    korean = bool(HANGUL.search(normal(statement.quote)))
    return text.korean is not None and text.korean != korean


def _portable(statement: Statement) -> frozenset[str]:
    """The terms that a translation would have too."""
    return _names(statement) | statement.terms & BILINGUAL


def _would_be_seen(statement: Statement, text: Text) -> bool:
    """Whether wording would have found a translation. A declared item fails a check, so it needs more."""
    names, known = _names(statement) - EVERYDAY, _portable(statement)
    if names and not text.mentions(names):
        return True
    if statement.declared:
        return known == statement.terms and text.mentions(known) < 0.5
    return share(statement.terms, known) >= 0.5


def _names(statement: Statement) -> frozenset[str]:
    """Paths, and English words in a Korean sentence. A number may have been spelled out."""
    quote = normal(statement.quote)
    names = HANGUL.sub(" ", quote) if HANGUL.search(quote) else " ".join(LITERAL.findall(quote))
    return frozenset(term for term in terms(names) if not term[0].isdigit())
