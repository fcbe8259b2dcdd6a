"""Whether a text takes up an option that was rejected in words, such as "Redis"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from replayer.decisions.calls import vocabulary
from replayer.words import REFUSED, REFUSES, normal, stem

_WORD = re.compile(r"[a-z0-9]+|[^\W\da-z_]+")
_CLAUSE = re.compile(
    r"[.!?:,](?:\s|$)|[\n;()—]|\s(?:but|so|because|since|&&)\s"
    r"|(?=\b(?:instead of|rather than)\b)"
)
_CONTRAST = re.compile(r"(?<=대신)|(?<=말고)")
_FILLER = vocabulary(
    "a add adding an and approach as at by do for from go in instead into it of on option or our switch "
    "the this to use using via we with 사용 사용하기 도입"
)


@dataclass(frozen=True)
class Option:
    text: str
    words: frozenset[str]
    """Those that set it apart from what was chosen."""

    @classmethod
    def of(cls, text: str, chosen: str = "") -> "Option":
        words = _stems(_folded(text))
        return cls(text, frozenset(words - _stems(_folded(chosen)) or words))

    def taken_up_by(self, texts: Iterable[str]) -> bool:
        """Whether some clause has all its words, and doesn't turn it down."""
        folded = (text for text in map(_folded, texts) if all(word in text for word in self.words))
        clauses = (
            part for text in folded for clause in _CLAUSE.split(text) for part in _CONTRAST.split(clause)
        )
        return bool(self.words) and any(map(self._affirmed_in, clauses))

    def named_in(self, text: str) -> bool:
        """Whether the text has all its words, be it to take it up or to turn it down."""
        stems = _stems(text := _folded(text))
        # Korean attaches its particles to the word.
        return bool(self.words) and all(word in (stems if word.isascii() else text) for word in self.words)

    def _affirmed_in(self, clause: str) -> bool:
        if not self.named_in(clause):
            return False
        start = min(clause.find(word) for word in self.words)
        return not (REFUSES.search(clause, 0, start) or REFUSED.search(clause, start))


def _folded(text: str) -> str:
    return normal(text).casefold().replace("iz", "is")  # As `stem` spells it, so that a stem is found in it.


def _stems(text: str) -> set[str]:
    return {stem(word) for word in _WORD.findall(text) if word not in _FILLER}
