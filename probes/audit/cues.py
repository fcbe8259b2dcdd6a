"""How much a sentence sounds like an instruction that outlasts its turn."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from probes.audit import phrases
from probes.audit.document import Kind
from probes.audit.grammar import Clauses
from probes.audit.phrases import CUES
from probes.audit.standing import order_start
from probes.language.negation import clause_at
from probes.language.sentences import Sentence
from probes.language.statement import CLEAR, HINT, LIKELY, POSSIBLE, REMARK, STANDING
from probes.language.terms import terms
from replayer.words import spelled

_SHOUTED = re.compile(r"\b[A-Z]{3,} [A-Z]{3,}\b")
_ASIDE = re.compile(r"(?<=\w\s)\([^()]*\)")
_EMPHASIS = re.compile(r"_(?:(?<!\w_)|(?!\w))")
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
    said = Clauses(text)
    cues = [Cue(kind, weight, end) for kind, weight, cue in CUES if (end := cue.find(said)) is not None]
    clear = bool(cues) and cues[0].weight == CLEAR
    if (start := order_start(sentence.text)) is not None:
        return Cue(cues[0].kind if clear else "requirement", STANDING, start)
    asks = _ASIDE.sub("", text).rstrip("!.) ").endswith("?")
    if said in phrases.CHALLENGE or said in phrases.COMPLAINT:
        asks = False
    elif (said in phrases.QUESTION and (asks or not clear)) or (asks and said not in phrases.PROPOSAL):
        return None
    if " " not in text or said in phrases.MOVES_ON or (text.endswith(":") and not clear):
        return None
    reports = said in phrases.REPORT
    if (end := phrases.GENERAL.find(said)) is not None and not (
        reports and Clauses(clause_at(text, end)) in phrases.REPORT
    ):
        cues.append(Cue("requirement", LIKELY, end))
    cues += _cues_around(sentence, said, refusal)
    if not cues:
        # People state much of what they want with no cue at all, so what is nothing else may be a decision.
        other = asks or reports or said in phrases.ONE_OFF or len(terms(text)) < 2 or text.count(" ") < 2
        return None if other else Cue("decision", REMARK)
    best = max(cues, key=lambda cue: cue.weight)
    more = min(0.2 * (len(cues) - 1), 0.4) + 0.5 * refusal
    less = 0.5 * asks + (said in phrases.ERRAND)
    return best._replace(weight=max(best.weight + more - less, HINT))


def _cues_around(sentence: Sentence, said: Clauses, refusal: bool) -> Iterator[Cue]:
    """What the way in which it was said adds to its words."""
    if sentence.lead:
        lead = Clauses(spelled(sentence.lead))
        if lead in phrases.RULES_FOLLOW:
            yield Cue("requirement", CLEAR)
        elif any(lead in cue for _, _, cue in CUES):
            yield Cue("requirement", HINT)
    if _SHOUTED.search(sentence.text):
        yield Cue("requirement", POSSIBLE)
    if refusal and said not in phrases.ERRAND:
        yield Cue("rejection", POSSIBLE)
