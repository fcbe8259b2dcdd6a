"""A text as passages, in which to look for a statement."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from math import log

from probes.language.negation import SETTLED
from probes.language.sentences import marker, split
from probes.language.terms import terms, wording
from replayer.words import HANGUL, normal, spelled

CANDIDATES = 8

# What runtimes put around every summary.
FRAME = re.compile(
    r"""^(?:This\ssession\sis\sbeing\scontinued|The\sconversation\shistory\sbefore
        |Another\slanguage\smodel\sstarted
          |If\syou\sneed\sspecific\sdetails|(?:Please\s)?continue\sthe\sconversation\sfrom
            |Recent\smessages\sare\spreserved).*?(?:\bsummary:|$)
    | </?(?:summary|analysis)> | ^(?:summary|analysis):""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_CAMEL = re.compile(r"\b(?=[A-Z]*[a-z])[A-Za-z]+[A-Z]\w*")
_QUOTED = re.compile(r'```.*?```|"[^"\n]*"', re.DOTALL)
_USER_MESSAGES = re.compile(r"user(?:'s)? messages|사용자 메시지", re.IGNORECASE)
_HEADING = re.compile(r"\s*(?:#+\s.{1,80}|.{1,80}:\**)\s*$")


@dataclass(frozen=True)
class Passage:
    text: str
    terms: frozenset[str]
    heading: str
    """The heading or the lead-in that it stands under."""
    line: str
    in_summary: bool
    code: bool

    @cached_property
    def spelled(self) -> str:
        return spelled(self.text)

    @cached_property
    def wording(self) -> str:
        return wording(self.text)

    @cached_property
    def settles(self) -> bool:
        """Whether it is given as a decision, a constraint or the user's wish."""
        return bool(SETTLED.search(self.text) or SETTLED.search(self.heading))

    @cached_property
    def transcribed(self) -> bool:
        """Whether it is in a list of all that the user typed."""
        return bool(_USER_MESSAGES.search(self.heading))

    @property
    def retold(self) -> bool:
        """Whether the summariser chose to tell it."""
        return self.in_summary and not self.code and not self.transcribed


@dataclass
class Text:
    summaries: Sequence[str]
    others: Sequence[str] = ()
    """What stands beside the summaries, such as the system prompt."""

    @property
    def texts(self) -> list[str]:
        return [*self.summaries, *self.others]

    @cached_property
    def korean(self) -> bool | None:
        """Whether the summary's own words are Korean, whatever it quotes. None without a summary."""
        own = _QUOTED.sub("", normal("\n".join(self.summaries))).split()
        return sum(bool(HANGUL.search(word)) for word in own) > len(own) / 4 if own else None

    @cached_property
    def passages(self) -> list[Passage]:
        return [
            *(passage for text in self.summaries for passage in _passages(text, True)),
            *(passage for text in self.others for passage in _passages(text, False)),
        ]

    @cached_property
    def wording(self) -> str:
        return "".join(map(wording, self.texts))

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for number, passage in enumerate(self.passages):
            for term in passage.terms:
                index[term].append(number)
        return dict(index)

    def mentions(self, wanted: frozenset[str]) -> float:
        """The share of these terms that is anywhere."""
        return sum(term in self._index for term in wanted) / len(wanted) if wanted else 0.0

    def closest(self, wanted: frozenset[str], least: float) -> list[tuple[float, Passage]]:
        """The passages with the largest share of these terms. A term that is everywhere counts for less."""
        weights = {term: 1 / (1 + log(len(self._index.get(term, ())) or 1) / 3) for term in sorted(wanted)}
        total, shares = sum(weights.values()), defaultdict[int, float](float)
        for term, weight in weights.items():
            for number in self._index.get(term, ()):
                shares[number] += weight / total
        matches = [(share, self.passages[number]) for number, share in shares.items() if share >= least]
        return nlargest(CANDIDATES, matches, key=lambda match: (match[0], -len(match[1].terms)))


def _passages(text: str, in_summary: bool) -> Iterator[Passage]:
    heading, depth, numbered, code = "", -1, False, False
    for line in text.splitlines():
        indent = len(line) - len(line.lstrip())
        # An entry of a list heads what is indented under it, or listed in another way.
        if line.strip() and indent <= depth and marker(line).strip()[:1].isdigit() == numbered:
            heading = ""
        code ^= line.count("```") % 2 == 1
        for sentence, _ in split(line):
            if FRAME.fullmatch(sentence):
                continue
            # A bare entry of a list says what its heading says, and people type SwiftData as swiftdata.
            bare = len(sentence.split()) < 4 and marker(line).strip()
            found = terms(
                " ".join([sentence, heading if bare else "", *map(str.lower, _CAMEL.findall(sentence))])
            )
            yield Passage(sentence, found, heading, line, in_summary, code)
        if len(line) < 120 and _HEADING.match(line):
            bullet = marker(line).strip()
            heading, numbered = normal(line), bullet[:1].isdigit()
            depth = indent if bullet and bullet[0] != "#" else -1
        elif line.strip() and not marker(line):
            heading = ""
