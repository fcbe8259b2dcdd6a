"""A question in plain words, as the words to look for."""

import re
from dataclasses import dataclass

from ledger.errors import BadInput
from ledger.search.text import fold
from probes.language.terms import roots, terms, words
from probes.recall.notes import NoteKind

MAX_LENGTH = 2000
MAX_TERMS = 24
SYNONYM = 0.5
"""What a word of the same meaning counts for."""
INSIDE_WORDS = 4
"""A Latin root of this length also counts inside a longer word, as `cache` in `getCacheKey`."""

_NAME = re.compile(r"\w+(?:[-_./:]+\w+)+|\w*[a-z][A-Z]\w*", re.ASCII)
"""A path or an identifier counts as a whole, besides its words."""
_ASKS_FOR = {
    NoteKind.PERSON: re.compile(
        r"\b(?:user|person|human|they|told|instruct\w*|rules?|constraints?|prefer\w*)\b|사용자"
    ),
    NoteKind.AGENT: re.compile(r"\b(?:found|find out|finding\w*|conclu\w+|cause|why)\b|원인"),
    NoteKind.FAILURE: re.compile(
        r"\b(?:fail\w*|errors?|went wrong|did(?: not|n't) work|broke)\b|실패|오류|에러"
    ),
}
# These say that the agent is looking back, and not for what.
_FRAME = terms(
    "say said tell told mention ask give gave decide earlier previous previously ago person exactly happen "
    "regarding instruction rule constraint preference"
)
_ORDERS = (
    "never",
    "always",
    "don't",
    "do not",
    "must",
    "avoid",
    "instead",
    "only",
    "prefer",
    "절대",
    "항상",
    "말고",
)
"""What is looked for where a question names no subject, as in "what did the user tell me not to do"."""


@dataclass(frozen=True)
class Term:
    """One word of the question. It is looked for by its root, which is fast and works in any script."""

    roots: tuple[str, ...]
    """Its own, then those of its synonyms."""

    def count(self, folded: str) -> float:
        total, weight = 0.0, 1.0
        for root in self.roots:
            if root in folded:
                total += weight * (
                    len(_word(root).findall(folded)) if _is_short(root) else folded.count(root)
                )
            weight = SYNONYM
        return total


class Question:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise BadInput(f"a question is at most {MAX_LENGTH:,} characters long")
        folded, every = fold(text), words(text)
        self.asks_for = {source for source, cue in _ASKS_FOR.items() if cue.search(folded)}
        """Whose words the question is about."""
        found: list[tuple[str, ...]] = [(fold(name),) for name in _NAME.findall(text)]
        found += [roots(fold(word)) for word in every if terms(word) - _FRAME]
        self.for_orders = not found and NoteKind.PERSON in self.asks_for
        if not found:
            found = [(word,) for word in _ORDERS] if self.for_orders else [roots(fold(w)) for w in every]
        self.terms = [Term(each) for each in dict.fromkeys(found)][:MAX_TERMS]
        if not self.terms:
            raise BadInput("ask in words, such as: which port did the user give for the database")


def _is_short(root: str) -> bool:
    return root.isascii() and (len(root) < INSIDE_WORDS or root.isdigit())


def _word(root: str) -> re.Pattern[str]:
    """The root as a word of its own, perhaps with an ending."""
    if root.isdigit():
        return re.compile(rf"{root}(?<!\d{root})(?!\d)")
    root = re.escape(root)
    return re.compile(rf"{root}(?<![a-z]{root})(?:e?s|e|.?ed|.?ing)?(?![a-z])")
