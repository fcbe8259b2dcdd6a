"""Take what a person typed apart into remarks, each of which says one thing."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ledger.events import Event
from probes.audit.sources import typed_text
from probes.guard.authorship import own_sentences
from probes.language.negation import banned, cue
from probes.language.terms import terms
from replayer.words import spelled

MAX_TERMS = 14
"""Nobody says a longer thing twice."""

_PART = cue(
    r"""(?:;|\.{2,}|\s[-–—]+)\s+
    | (?:,\s(?:and\s|but\s)?|\s(?:and|but)\s)
        (?=(?:don'?t|do\snot|never|always|please|remember|stop|i|you|it|that)\b)
    | ,?\s(?=because\b)"""
)
IMPATIENT = cue(
    r"""\b(?:(?:as|like)\s)?i(?:'ve|\shave)?\s(?:already\s|just\s|keep\s)?
        (?:told\syou|telling\syou|said|asked(?:\syou)?)
        (?:\s(?:before|already|twice))?(?:\sto\b)?
    | \byou\s(?:forgot|didn't|did\snot|haven't)(?:\sto\b)?
    | \bhow\smany\stimes(?:\sdo\si\shave\sto\s\w+(?:\syou|\sthis|\sit)?)?
    | ^\W*(?:once\s)?again\b | \bfor\sthe\s\w+\stime\b | 했잖아요? | 말했\w* | 몇\s번을"""
)
"""Words which say that it has been said before. They are no part of what is said."""
_STOPS = cue(r"\b(?:stop|quit|you\skeep|why\s(?:do|did|are)\syou(?:\skeep)?)\s(?=\w+ing\b|use\b|add\b)")
_NO_INSTRUCTION = cue(
    r"""[\W_]*(?:(?:and|but|so|ok|hmm+)\W+)*
    (?: (?:why|what|how|where|which|who)(?![a-z]) | i'll | i\s(?:will|just|have|did|was|ran|got)\b
      | it(?:'s|\s(?:did|does|is|was))\b )"""
)
"""A question that seeks to know something, or news."""
ADD_TESTS, UPDATE_DOCS = terms("add test"), terms("update docs")
# Work that belongs to any change. Which change it is for does not matter.
_UPKEEP = {
    ADD_TESTS: cue(
        r"""(?:\b(?:add|write|create|needs?|missing)|\b(?:we|you)\shave|\b(?:is|are)\sthere)
        \s(?:(?!to\b|for\b|in\b|the\b)[\w-]+\s){0,3}(?:the\s)?tests?\b
        (?!\s(?:data|fixture|user|helper|file))"""
    ),
    UPDATE_DOCS: cue(r"\bupdat\w+\s(?:[\w-]+\s){0,2}(?:docs|documentation|readme)\b"),
}
# A request that says how the work is to be done is more than a request for it.
_HOW = cue(
    r"""\b(?:always|never|use|using|instead|under|next\sto|alongside|must)\b
    | \b(?:with|in)\s(?!the|this|an?\b)"""
)
_CHATTER = terms(
    """continue proceed resume carry ahead next try retry done finish start move wait hold sec second look
    see check work fix thank thx cheers perfect cool awesome sweet excellent lgtm agree correct exactly
    sorry hi hello hey mean understand know take step item task option point part rest number approach one
    two three back left off happen fail broken issue problem error help ready discuss explain tell show give
    implement plan following sense time image request interrupted apply put double
    계속 진행 다음 고마워 감사합니다 좋아 좋아요 네 응 다시 확인 알겠어"""
)
_MAKES = terms("write create")


class Remark(NamedTuple):
    session: str
    seq: int
    text: str
    meaning: frozenset[str]
    """Its terms, with a minus before each that it bans."""
    interrupts: bool
    """Whether the person refused a call in order to say it."""


def remarks_in(events: Iterable[Event]) -> Iterator[Remark]:
    for event in events:
        for sentence in own_sentences(text) if (text := typed_text(event)) else ():
            for part, meaning in _parts(sentence.text):
                yield Remark(event.session, event.seq, part, meaning, event.type == "approval")


@lru_cache(maxsize=10_000)
def _parts(sentence: str) -> list[tuple[str, frozenset[str]]]:
    parts, start = [], 0
    for end, following in [*(found.span() for found in _PART.finditer(sentence)), (len(sentence), 0)]:
        part = sentence[start:end].removeprefix("- ")
        if meaning := meaning_of(part):
            parts.append((part, meaning))
        if meaning or not IMPATIENT.search(part):  # "I told you, never…" stays whole.
            start = following
    return parts


def plainly(text: str) -> str:
    """Without the impatience."""
    return IMPATIENT.sub("", spelled(text))


def meaning_of(text: str) -> frozenset[str]:
    """Empty for chatter."""
    text = _STOPS.sub("don't ", plainly(text))
    about = terms(text)
    if _NO_INSTRUCTION.match(text):
        return frozenset()
    if all(term in _CHATTER or term[0].isdigit() for term in about):
        return frozenset()
    # "Don't we have tests?" bans nothing.
    against = frozenset() if text.endswith("?") and "don't we" in text.lower() else banned(text)
    for meaning, request in _UPKEEP.items():
        if not against & meaning and request.search(text[:80]) and not _HOW.search(text):
            return meaning
    if len(about) > MAX_TERMS:
        return frozenset()
    return frozenset("-" * (term in against) + ("add" if term in _MAKES else term) for term in about)
