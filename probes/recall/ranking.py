"""Rank notes against a question: BM25 over their passages, weighted by whose words they are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import log
from typing import NamedTuple

from ledger.search.text import fold
from probes.recall.notes import Note, NoteKind
from probes.recall.question import Question

PASSAGE = 600
"""The most characters that one hit quotes."""
SATURATION, LENGTH_EFFECT = 0.9, 0.4
"""BM25's k1 and b."""
WEIGHTS = {
    NoteKind.PERSON: 1.0,
    NoteKind.AGENT: 0.8,
    NoteKind.FAILURE: 0.7,
    NoteKind.SUBAGENT: 0.65,
    NoteKind.SUMMARY: 0.55,
    NoteKind.CALL: 0.55,
    NoteKind.RESULT: 0.5,
    NoteKind.RUNTIME: 0.4,
}
"""Files can be read again and commands run again, but what the person said is nowhere else."""
ASKED_FOR = 1.4
WEAKEST = 0.3
"""A hit below this share of the best one's score is noise."""

_MOST = f".{{{PASSAGE // 2},{PASSAGE}}}"
_PASSAGES = re.compile(
    rf".{{1,{PASSAGE}}}\Z|{_MOST}(?<=\n)|{_MOST}(?<=\s)|{_MOST}",
    re.DOTALL,
)
"""Each ends with a line, or else with a word."""


class RankedNote(NamedTuple):
    note: Note
    start: int
    end: int
    """Where its best passage is in the note's text."""


class _Match(NamedTuple):
    hit: RankedNote
    counts: list[float]
    weight: float


@dataclass
class NoteRanking:
    question: Question
    _matches: list[_Match] = field(default_factory=list)
    _passages: int = 0

    def add(self, note: Note, weight: float = 1.0) -> None:
        if self.question.for_orders and note.source is not NoteKind.PERSON:
            return
        weight *= WEIGHTS[note.source] * (ASKED_FOR if note.source in self.question.asks_for else 1)
        # A failure is known by its command, whichever of its lines is quoted.
        heading = fold(f"{note.call} failed error ") if note.source is NoteKind.FAILURE else ""
        for passage in _PASSAGES.finditer(note.text):
            self._passages += 1
            folded = heading + fold(passage[0])
            counts = [term.count(folded) for term in self.question.terms]
            if any(counts):
                self._matches.append(_Match(RankedNote(note, *passage.span()), counts, weight))

    def hits(self) -> Iterator[RankedNote]:
        """The best first, and the later of two equals. An event, or the same words, come only once."""
        having = [sum(map(bool, counts)) for counts in zip(*(m.counts for m in self._matches), strict=True)]
        rarity = [log(1 + (self._passages - n + 0.5) / (n + 0.5)) for n in having]
        scored = [(_score(match, rarity), match.hit) for match in self._matches]
        scored.sort(key=lambda each: (each[0], each[1].note.event.seq), reverse=True)
        seen: set[object] = set()
        for score, hit in scored:
            if score < WEAKEST * scored[0][0]:
                return
            note = hit.note
            marks = {(note.event.session, note.event.seq), " ".join(note.text[hit.start : hit.end].split())}
            if not marks & seen:
                seen |= marks
                yield hit


def _score(match: _Match, rarity: list[float]) -> float:
    length = (match.hit.end - match.hit.start) / PASSAGE
    damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length)
    return match.weight * sum(
        rare * count / (count + damping) for count, rare in zip(match.counts, rarity, strict=True)
    )
