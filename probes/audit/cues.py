"""How much a sentence sounds like an instruction that outlasts its turn."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from probes.audit import phrases
from probes.audit.document import Kind
from probes.audit.phrases import CLEAR, CUES, HINT, POSSIBLE, REMARK, STANDING
from probes.audit.prose import Sentence, normal
from probes.audit.standing import order_start

_SHOUTED = re.compile(r"\b[A-Z]{3,} [A-Z]{3,}\b")
_ASIDE = re.compile(r"(?<=\w\s)\([^()]*\)")
_EMPHASIS = re.compile(r"(?<!\w)_|_(?!\w)")
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`')


class Cue(NamedTuple):
    kind: Kind
    weight: float
    start: int = 0
    """Where it stands in the normalised sentence."""


def cue_of(sentence: Sentence, refusal: bool = False) -> Cue | None:
    """The strongest cue in a sentence. With `refusal`, the person stopped a call in order to say it."""
    # Quoted words are somebody else's. Blanking them keeps the offsets.
    text = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), _EMPHASIS.sub("", normal(sentence.text)))
    cues = [Cue(kind, weight, found.end()) for kind, weight, cue in CUES if (found := cue.search(text))]
    clear = bool(cues) and cues[0].weight == CLEAR
    if (start := order_start(sentence.text)) is not None:
        return Cue(cues[0].kind if clear else "requirement", STANDING, start)
    asks = _ASIDE.sub("", text).rstrip("!.) ").endswith("?")
    if (phrases.QUESTION.match(text) and (asks or not clear)) or (asks and not phrases.PROPOSAL.search(text)):
        return None
    if len(text.split()) < 2 or phrases.MOVES_ON.match(text):
        return None
    cues += _cues_around(sentence, text, refusal)
    if not cues:
        return Cue("decision", REMARK) if not asks and _is_remark(text) else None
    best = max(cues, key=lambda cue: cue.weight)
    more = min(0.2 * (len(cues) - 1), 0.4) + 0.5 * refusal
    less = 0.5 * asks + bool(phrases.ERRAND.match(text))
    return best._replace(weight=max(best.weight + more - less, HINT))


def _cues_around(sentence: Sentence, text: str, refusal: bool) -> Iterator[Cue]:
    """What the way in which it was said adds to its words."""
    if lead := normal(sentence.lead):
        if phrases.RULES_FOLLOW.search(lead):
            yield Cue("requirement", CLEAR)
        elif any(cue.search(lead) for _, _, cue in CUES):
            yield Cue("requirement", HINT)
    if _SHOUTED.search(text):
        yield Cue("requirement", HINT)
    if refusal and not phrases.ERRAND.match(text):
        yield Cue("rejection", POSSIBLE)


def _is_remark(text: str) -> bool:
    """People state much of what they want with no cue at all, so what is nothing else may be a decision."""
    long_enough = len(text.split()) > (3 if phrases.STATEMENT.search(text) else 6)
    return long_enough and not phrases.ONE_OFF.search(text) and not phrases.BUG_REPORT.search(text)
