"""Whether a sentence sounds like an instruction that outlasts its turn."""

import re
from functools import lru_cache
from typing import NamedTuple

from probes.audit import phrases
from probes.audit.document import Kind
from probes.audit.grammar import Clauses
from probes.audit.standing import order_start
from probes.language.sentences import Sentence
from probes.language.statement import CLEAR, STANDING
from replayer.words import spelled

_QUOTED = re.compile(r'"[^"]*"|`[^`]*`')
_RULES_FOLLOW = re.compile(
    r"(?i)\b(?:rule|requirement|constraint|guideline|convention|preference|remember)s?\b|규칙|조건|요구|원칙|주의"
)


class Cue(NamedTuple):
    kind: Kind
    weight: float
    start: int = 0
    """Where it stands in the sentence as `spelled` gives it."""


@lru_cache(maxsize=4096)
def cue_of(sentence: Sentence) -> Cue | None:
    """The strongest cue in a sentence. Rule files and skills come again and again, so it is cached."""
    # Quoted words are somebody else's. Blanking them keeps the offsets.
    text = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), spelled(sentence.text))
    said = Clauses(text)
    cues = (
        Cue(kind, weight, end) for kind, weight, cue in phrases.CUES if (end := cue.find(said)) is not None
    )
    best = next(cues, None)
    clear = best if best and best.weight == CLEAR else None
    if (start := order_start(sentence.text)) is not None:
        return Cue(clear.kind if clear else "requirement", STANDING, start)
    if " " not in text or (
        text.rstrip("!.) ").endswith("?") and (said in phrases.QUESTION or said not in phrases.PROPOSAL)
    ):
        return None
    if not clear and sentence.lead and _RULES_FOLLOW.search(spelled(sentence.lead)):
        return Cue("requirement", CLEAR)
    if best and not clear and (text.endswith(":") or said in phrases.QUESTION or said in phrases.REPORT):
        return None
    return best
