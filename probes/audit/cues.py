"""How much a sentence sounds like an instruction that outlasts its turn."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from probes.audit import phrases
from probes.audit.document import Kind
from probes.audit.phrases import CLEAR, CUES, HINT, LIKELY, POSSIBLE, REMARK, STANDING
from probes.audit.prose import Sentence, normal, spelled
from probes.audit.standing import order_start
from probes.audit.words import terms

_SHOUTED = re.compile(r"\b[A-Z]{3,} [A-Z]{3,}\b")
_ASIDE = re.compile(r"(?<=\w\s)\([^()]*\)")
_EMPHASIS = re.compile(r"(?<!\w)_|_(?!\w)")
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`')


class Cue(NamedTuple):
    kind: Kind
    weight: float
    start: int = 0
    """Where it stands in the sentence as `spelled` gives it."""


def cue_of(sentence: Sentence, refusal: bool = False) -> Cue | None:
    """The strongest cue in a sentence. With `refusal`, the person stopped a call in order to say it."""
    # Quoted words are somebody else's. Blanking them keeps the offsets.
    text = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), _EMPHASIS.sub("", spelled(sentence.text)))
    cues = [Cue(kind, weight, found.end()) for kind, weight, cue in CUES if (found := cue.search(text))]
    clear = bool(cues) and cues[0].weight == CLEAR
    if (start := order_start(sentence.text)) is not None:
        return Cue(cues[0].kind if clear else "requirement", STANDING, start)
    asks = _ASIDE.sub("", text).rstrip("!.) ").endswith("?")
    if phrases.CHALLENGE.search(text):
        asks = False
    elif (phrases.QUESTION.match(text) and (asks or not clear)) or (
        asks and not phrases.PROPOSAL.search(text)
    ):
        return None
    if len(text.split()) < 2 or phrases.MOVES_ON.match(text) or (text.endswith(":") and not clear):
        return None
    reports = phrases.REPORT.search(text)
    if not reports and (custom := phrases.CUSTOM.search(text)):
        cues.append(Cue("requirement", LIKELY, custom.end()))
    cues += _cues_around(sentence, text, refusal)
    if not cues:
        # People state much of what they want with no cue at all, so what is nothing else may be a decision.
        other = asks or reports or phrases.ONE_OFF.search(text) or len(terms(text)) < 2 or text.count(" ") < 2
        return None if other else Cue("decision", REMARK)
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
