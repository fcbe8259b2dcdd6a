"""A text as passages, in which to look for a statement."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from probes.language.languages import language_of
from probes.language.sentences import marker, split
from probes.language.terms import EVERYDAY, terms, wording
from replayer.words import normal, spelled

CANDIDATES = 5

FRAME = re.compile(
    r"""^(?:This\ssession\sis\sbeing\scontinued|The\sconversation\shistory\sbefore
        |Another\slanguage\smodel\sstarted|If\syou\sneed\sspecific\sdetails|Recent\smessages\sare\spreserved
        |(?:Please\s)?continue\sthe\sconversation\sfrom).*?(?:\bsummary:|$)
    | </?(?:summary|analysis)> | ^[^\n:.]{0,60}\b(?:summary|analysis)\b[^\n:.]{0,60}:(?=\s*$) | ^summary:""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
"""What runtimes and frameworks put around every summary."""
_CAMEL = re.compile(r"\b(?=[A-Z]*[a-z])[A-Za-z]+[A-Z]\w*")
_HEADING = re.compile(r"\s*(?:#+\s.{1,80}|.{1,80}:\**)\s*$")


@dataclass(frozen=True)
class Passage:
    text: str
    heading: str
    """The heading or the lead-in that it stands under."""
    line: str
    in_summary: bool
    code: bool

    @cached_property
    def terms(self) -> frozenset[str]:
        # A bare entry of a list says what its heading says, and people type SwiftData as swiftdata.
        bare = self.text.count(" ") < 3 and marker(self.line).strip()
        return terms(
            " ".join([self.text, self.heading if bare else "", *map(str.lower, _CAMEL.findall(self.text))])
        )

    @cached_property
    def spelled(self) -> str:
        return spelled(self.text)

    @cached_property
    def wording(self) -> str:
        return wording(self.text)

    def names(self, name: str) -> bool:
        return bool(
            re.search(rf"(?<!\w){re.escape(name)}(?![a-z_\d]|,\d|[./]\w)", self.spelled, re.I | re.ASCII)
        )


@dataclass
class Text:
    summaries: Sequence[str]
    others: Sequence[str] = ()
    """What stands beside the summaries, such as the system prompt."""

    @cached_property
    def language(self) -> str | None:
        """Of the summaries' own words. None without any."""
        own = FRAME.sub("", "\n".join(self.summaries)).strip()
        return language_of(own) if own else None

    @cached_property
    def passages(self) -> list[Passage]:
        return [
            *(passage for text in self.summaries for passage in _passages(text, True)),
            *(passage for text in self.others for passage in _passages(text, False)),
        ]

    @property
    def whole(self) -> str:
        return "\n".join([*self.summaries, *self.others])

    def holds(self, quote: str) -> bool:
        """As `terms.holds`, but the whole text is taken apart once for all quotes."""
        quoted = wording(quote)
        return bool(quoted.strip()) and quoted in self._wording

    @cached_property
    def _wording(self) -> str:
        return wording(self.whole)

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for number, passage in enumerate(self.passages):
            for term in passage.terms:
                index[term].append(number)
        return dict(index)

    def closest(self, wanted: frozenset[str]) -> list[Passage]:
        """The passages with most of these terms, the shortest first. An everyday term counts for less."""
        scores = Counter[int]()
        for term in sorted(wanted):
            scores.update(dict.fromkeys(self._index.get(term, ()), 2 if term in EVERYDAY else 3))
        best = nlargest(
            CANDIDATES, scores, key=lambda number: (scores[number], -len(self.passages[number].text))
        )
        return [self.passages[number] for number in best]


def _passages(text: str, in_summary: bool) -> Iterator[Passage]:
    heading, depth, numbered, code = "", -1, False, False
    for line in text.removeprefix("\ufeff").splitlines():
        indent, bullet = len(line) - len(line.lstrip()), marker(line).strip()
        # An entry of a list heads what is indented under it, or listed in another way.
        if line.strip() and indent <= depth and bullet[:1].isdigit() == numbered:
            heading = ""
        code ^= line.lstrip().startswith("```") and line.count("```") == 1
        for sentence, _ in split(FRAME.sub("", line) if in_summary and not indent else line):
            yield Passage(sentence, heading, line, in_summary, code)
        if len(line) < 120 and _HEADING.match(line):
            heading, numbered = normal(line), bullet[:1].isdigit()
            depth = indent if bullet and bullet[0] != "#" else -1
        elif line.strip() and not marker(line):
            heading = ""
