"""Whether a text holds a statement: word for word, or with the same names, numbers and force."""

import re
from typing import Literal, NamedTuple

from probes.language import negation
from probes.language.languages import READABLE, language_of
from probes.language.sentences import shortened
from probes.language.statement import CLEAR, RECORDED, STANDING, Statement
from probes.language.terms import BILINGUAL, EVERYDAY, names, share, terms, wording, words
from probes.language.text import Passage, Text
from replayer.words import HANGUL

MOST = 0.6
"""The share of a statement's terms at which a passage is about the same thing."""

_DOUBT = negation.cue(r"\b(?:such\sas|or|if|whether|options?|alternatives?|could|would|vs)\b | \?\W*$")
_EXCEPTION = negation.cue(r"\b(?:unless|except)\b")
_SINCE_CHANGED = negation.cue(
    r"\b(?:originally|initially|previously|at\sfirst|but\s(?:\w+\s)?(?:later|then|now))\b"
)
_ENDED = negation.cue(
    rf"""{negation.LIFTED.pattern}
    | \b(?:obsolete|outdated|superseded|withdrew|was\sdropped|(?:old|ignore\sthe)\srules?)\b"""
)
_REMARK_ON_IT = negation.cue(r"\s*(?:this|that|it)\b[^.]*")
_BOUNDS = negation.cue(
    r"""\b(?: (?P<above>over|above|more\sthan|at\sleast) | (?P<below>under|below|less\sthan|at\smost|up\sto) )
        (?=\s\W?\d) | [$€£¥₩] | (?<![\w-])(?:only|once|rarely|stop|down|off(?!\slimits))(?![\w-])"""
)
"""Small words and signs that terms leave out, and that change what is ordered."""
_NARROWS = r"(?:or|on|in|at|of|for|if|when|while|during|until|without|\w+\sthan)"
_PAST = negation.cue(r"\b(?:did|didn't|was|were|(?:does|has)(?:\snot|n't))\b | ^\W*[a-z]+[^e\W]ed\b")
_SEQUENCE = negation.cue(r"\b(before|after|over(?!\s\W?\d))\b(.*)")
_IMPLIED = terms("folder file rejected forbidden said told asked requested")
_PLACES = terms("production staging development local sandbox main master develop")
"""Ordinary words that name one thing as opposed to another, as an identifier does."""


class Trace(NamedTuple):
    status: Literal["kept", "weakened", "unclear", "lost", "opaque"]
    evidence: str | None = None
    """The passage that carries it, or that comes closest."""
    reason: str = ""
    reversed: bool = False
    """Whether the text says the opposite. The status is then `lost`."""
    changed: bool = False
    """Whether the text states it of another name or number."""


GONE = Trace("lost", None, "Nothing that is left mentions it.")
TRANSLATED = Trace("unclear", None, "Only a model can compare these languages.")
_VERBATIM = "It is there word for word."
_ORDER = ("kept", "weakened", "unclear", "lost")


def find(statement: Statement, text: Text) -> Trace:
    """One passage that carries it is enough. Failing that, the most telling passage speaks."""
    if statement.value:
        passage = next((each for each in text.passages if wording(statement.value) in each.wording), None)
        return Trace("kept", shortened(passage.text), "The value is there.") if passage else GONE
    near = (each for each in text.closest(statement.terms) if _is_near(statement.terms, each))
    matches = [_compare(statement, passage, text) for passage in near]
    best = min(
        matches,
        key=lambda m: (m.status != "kept", not (m.reversed or m.changed), _ORDER.index(m.status)),
        default=GONE,
    )
    if best.status in ("kept", "weakened") or best.reversed or best.changed:
        return best
    # A passage is one sentence, and a statement may be several.
    if statement.spelled.count(". ") and text.holds(statement.spelled):
        return Trace("kept", statement.quote, _VERBATIM)
    if not _would_be_seen(statement, text):
        return TRANSLATED
    return best


def _is_near(wanted: frozenset[str], passage: Passage) -> bool:
    return share(wanted, passage.terms) >= MOST or bool((wanted & passage.terms) - EVERYDAY)


def _compare(statement: Statement, passage: Passage, text: Text) -> Trace:
    evidence, wanted = shortened(passage.text), statement.terms
    close = share(wanted, passage.terms) >= MOST
    theirs = negation.about(passage.spelled, wanted) or passage.spelled
    absent = [name for name in names(statement.spelled) if not passage.names(name)]
    whole = wanted - _IMPLIED <= passage.terms and not absent
    quoted, binds = whole and _is_quoted(statement, passage), _has_force(statement, passage, theirs)

    def adds(cue: re.Pattern[str], to: str) -> bool:
        return bool(cue.search(to)) and not cue.search(statement.quote)

    if whole and (
        adds(negation.LIFTED, passage.spelled) or (not quoted and _reverses(statement, passage, theirs))
    ):
        return Trace("lost", evidence, "The context says the opposite.", reversed=True)
    if close and adds(negation.HEDGED, theirs):
        return Trace("weakened", evidence, "A firm order became a preference.")
    if whole and adds(_EXCEPTION, theirs):
        return Trace("weakened", evidence, "It has gained an exception.")
    ended = whole and (adds(_SINCE_CHANGED, passage.spelled) or adds(_ENDED, _in_its_place(passage)))
    if whole and not ended and not _narrowed(statement, passage):
        if quoted:
            return Trace("kept", evidence, _VERBATIM)
        if binds and _same_reach(statement, theirs):
            return Trace("kept", evidence, "It is there with the same names, numbers and force.")
    if binds and (other := _replaced(statement, passage, absent)):
        reason = f"It says {other[1]} in place of {other[0]}."
        return Trace("weakened" if other[0][0].isdigit() else "lost", evidence, reason, changed=True)
    rest = wanted - terms(" ".join(absent))
    telling = len(rest) > 1 or rest - EVERYDAY
    if binds and absent and telling and rest <= passage.terms and not text.closest(wanted - rest):
        return Trace("weakened", evidence, f"It no longer says {absent[0]}.")
    # A choice can live on in the account of the work. A ban or a standing order has to be stated.
    must_be_stated = statement.weight >= STANDING or (
        statement.weight >= CLEAR and statement.banned == wanted
    )
    must_be_stated |= statement.weight >= CLEAR and bool(negation.NEEDS_APPROVAL.search(statement.spelled))
    if must_be_stated and not binds and not negation.BINDS.search(f"{theirs} {passage.heading}"):
        return Trace("lost", evidence, "Its subject is mentioned, but not as an instruction.")
    return Trace("unclear", evidence, "Some of its words are there, which does not show that it is.")


def _in_its_place(passage: Passage) -> str:
    """With its heading, and the next sentence if that speaks of it."""
    remark = _REMARK_ON_IT.match(passage.line.partition(passage.text)[2])
    return f"{passage.heading} {passage.spelled} {remark[0] if remark else ''}"


def _is_quoted(statement: Statement, passage: Passage) -> bool:
    """Word for word, with no negation or doubt in front."""
    before, ours, _ = passage.wording.partition(wording(statement.spelled))
    if len(ours.split()) < 2 or statement.refused:
        return False
    before = " ".join(before.split()[-2:])
    return not negation.NEGATIVE.search(before) and not _DOUBT.search(before)


def _narrowed(statement: Statement, passage: Passage) -> bool:
    """Whether the passage goes on to limit it, or lacks one of its limits."""
    last = "".join(words(statement.spelled)[-1:])
    narrowing = re.compile(rf"\b{re.escape(last)}\s{_NARROWS}\b(?!\sask)", re.IGNORECASE)
    goes_on = narrowing.search(passage.spelled) and not narrowing.search(statement.quote)
    lacks = _bounds(statement.spelled) - _bounds(passage.spelled)
    return bool(lacks or (goes_on and not statement.refused))


def _bounds(text: str) -> set[str]:
    return {found.lastgroup or found[0].lower() for found in _BOUNDS.finditer(text)}


def _values(text: str) -> list[str]:
    """The numbers and places, in their order."""
    return [word for word in words(text) if word[0].isdigit() or terms(word) & _PLACES]


def _has_force(statement: Statement, passage: Passage, theirs: str) -> bool:
    """Whether the passage binds as the statement did. Telling of work on the same subject does not."""
    binds = negation.BINDS.search(theirs) or negation.BINDS.search(passage.heading)
    narrates = _PAST.search(theirs) and not binds and not statement.refused
    if passage.code or negation.WAIVED.search(theirs) or narrates:
        return False
    if negation.NEEDS_APPROVAL.search(statement.spelled):
        return bool(negation.NEEDS_APPROVAL.search(f"{passage.heading} {theirs}")) and not _PAST.match(theirs)
    shared = statement.terms & passage.terms
    under_ban = negation.banned(passage.heading)
    bans = shared if under_ban else shared & negation.banned(f"{theirs}; {theirs.lower()}")
    if statement.banned:
        return bool(bans) and bans == shared & statement.banned
    doubted = _DOUBT.search(theirs) and not _DOUBT.search(statement.spelled)
    negated = negation.NEGATIVE.search(theirs) and not negation.banned(theirs)
    return bool(binds) and not (doubted or bans or negated)


def _same_reach(statement: Statement, theirs: str) -> bool:
    """The same words can ban something narrower, or put two things in the other order."""
    values = _values(statement.spelled)
    if _bounds(statement.spelled) != _bounds(theirs) or (len(values) > 1 and values != _values(theirs)):
        return False
    spoken = [term for word in words(theirs) for term in terms(word)]
    places = [place for place, term in enumerate(spoken) if term in statement.terms] or [0]
    if not set(spoken[places[0] : places[-1]]) <= terms(statement.quote) | statement.terms | _IMPLIED:
        return False  # A word among its own, as in "deleting large files", may narrow it.
    ours, other = _SEQUENCE.search(statement.spelled), _SEQUENCE.search(theirs)
    if ours and not negation.NEEDS_APPROVAL.search(statement.spelled):
        return bool(other and ours[1].lower() == other[1].lower() and terms(ours[2]) <= terms(other[2]))
    bans_more = negation.banned(theirs) - terms(statement.quote) - _IMPLIED
    return statement.refused or not statement.banned or not bans_more


def _reverses(statement: Statement, passage: Passage, theirs: str) -> bool:
    ours = statement.spelled
    if negation.WAIVED.search(theirs) and not negation.WAIVED.search(ours):
        return bool(negation.NEEDS_APPROVAL.search(ours)) or not statement.banned
    if passage.code or negation.NEEDS_APPROVAL.search(f"{ours}\n{theirs}"):
        return False
    bans = negation.banned(theirs)
    now_banned, now_allowed = (statement.terms - statement.banned) & bans, statement.banned - bans
    if now_banned and now_allowed:
        return True
    if statement.banned:
        orders = re.search(rf"(?:never|not|n't) {passage.wording.split()[0]} ", wording(ours))
        allows = negation.ALLOWS.search(theirs) or (orders and not statement.refused)
        doubted = negation.NEGATIVE.search(f"{passage.heading} {theirs}") or negation.HEDGED.search(theirs)
        return bool(allows) and not doubted
    return now_banned == statement.terms and bool(negation.BINDS.search(theirs)) and not _PAST.search(theirs)


def _replaced(statement: Statement, passage: Passage, absent: list[str]) -> tuple[str, str] | None:
    """The one name or number that differs in a passage which has all the rest, and what stands for it."""
    ours = absent or [word for word in statement.spelled.split() if terms(word) & _PLACES - passage.terms]
    if len(ours) != 1 or not (rest := statement.terms - terms(ours[0])) or not rest <= passage.terms:
        return None
    if absent:
        theirs = [name for name in names(passage.spelled) if name[0].isdigit() == ours[0][0].isdigit()]
    else:
        theirs = [word for word in passage.spelled.split() if terms(word) & _PLACES]
    others = [each for each in theirs if each not in statement.spelled]
    return (ours[0].strip(".,"), others[0].strip(".,")) if len(others) == 1 else None


def _would_be_seen(statement: Statement, text: Text) -> bool:
    """Whether wording would have found the statement, had the text held it in the text's own language."""
    language = language_of(statement.quote)
    if text.language is None or language == text.language in READABLE:
        return True
    # A name is spelled the same in every language.
    foreign = (
        HANGUL.sub(" ", statement.spelled) if language == "Korean" else " ".join(names(statement.spelled))
    )
    telling = {term for term in terms(foreign) - EVERYDAY if not term[0].isdigit()}
    # So are a few dozen common words, between the two languages that can be read.
    if {language, text.language} == set(READABLE) and share(statement.terms, BILINGUAL) >= (
        1 if statement.weight >= RECORDED else 0.5
    ):
        telling |= statement.terms & BILINGUAL
    return bool(telling) and not text.closest(frozenset(telling))
