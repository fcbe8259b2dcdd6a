"""The notation in which phrases are listed: patterns with named parts, tied to a place in the sentence."""

import re
from functools import cached_property

from replayer.words import HANGUL

_FILLERS = (
    r"(?:(?:please|and|but|also|so|then|just|oh|ah|ok|okay|yes|yeah|yep|no(?=[,.!]| no| wait| don| never)|now"
    r"|actually|maybe|well|hm+|btw|wait(?! for| un| till)|right|sure|note|important|again|alright|ugh|nah|hey"
    r"|cool|q)\b[\s,.:!]++){0,4}"
)
_OPENING = re.compile(rf"\W*+{_FILLERS}")
_CLAUSE = re.compile(rf"(?:[,;:(]\s*+| [-–—]+ |\.\.\.\s*+| (?:and|but|please|so) ){_FILLERS}")
_PARTS = {
    # Work that is over once it is done.
    "<chore>": r"(?:commit|push|pull|merge|rebase|run|re-?run|check|look|(?:have|take) a look|see|review|fix"
    r"|test|debug|verify|continue|proceed|resume|go (?:ahead|on|back|through)|go\W*$|keep going|move on"
    r"|start with \W|try (?:again|it)|discuss|talk|think|find|figure|investigate|analy[sz]e|explain|show|tell"
    r"|read|open|know|understand|help|write up|create|implement|(?:re)?build|(?:re)?deploy|update|get|tackle"
    r"|address|work|finish|mark|do (?:it|that|this|another|an?))\b",
    "<edit>": r"(?:add|write|make|give|change|rename|remove|delete|move|list|print|install|summari[sz]e"
    r"|refactor|bump)\b",
    # Verbs that say how work is to be done.
    "<verb>": r"(?:put|pin|name|call|log|return|throw|raise|wrap|prefix|format|sort|store|pass|mock|import"
    r"|export|validate|handle|tag|squash|document|split|limit|cap|set|skip|ignore|drop|include|exclude|leave"
    r"|hide|cache|retry|reject|allow|require|quote|cite|report|mention|group|order|label|escape|inline|lock"
    r"|spell|reuse|respond|reply|save|send|default)\b"
    r"(?! (?:\S+ )?(?:is|are|was|were|has|shows|looks|works|says|of)\b)",  # Most of them are nouns too.
    "<adverb>": r"(?:(?:\w+ly|just|do|also|still|now|please) )?",
    "<don't>": r"(?:don't|do not)",
    "<pronoun>": r"(?:i|we|you|it|they|he|she|this|that|these|those|there)\b",
    "<article>": r"(?:the|an?|my|our|your|its|their|some|me|us|them)\b",
    "<definite>": r"(?:the|th[ie]s|that|these|those|it|i|me|my|we|you|here|now|again)\b",
    "<setback>": r"(?:problem|worr|idea|error|luck|change|output|difference)",
    "<habit>": r"(?:goe?s?|gets?|comes?|lives?|uses?|needs?|(?:is|are) \w+ed)",
    "<manner>": r"(?:for|in|with|as|per|over|after)",
    "<plural>": r"[a-z]+[^\Wsu]s(?<!\bis)(?<!\b[hw]as)(?<!\bdoes)\b",
    # The Korean topic particle sets up a class of things, as a bare plural does in English.
    "<topic>": r"^(?!다음|지금|.*(?:있|없|아니|어디|뭐|그대로))(?:\S+ ){0,2}\S+[은는]",
    "<past>": r"(?:\w+[^\We]ed|said|did|was|were|had|ran|got|saw|made|went|left|wrote|broke)\b",
    "<not after a pronoun>": r"(?<!\bi )(?<!\bwe )(?<!\bit )(?<!\bthis )(?<!\bthat )(?<!\bthere )",
}


class Clauses:
    """A sentence in lower case, with the places at which an imperative can stand."""

    def __init__(self, text: str) -> None:
        self.text = text = text.lower()
        self.opening = found.end() if (found := _OPENING.match(text)) else 0
        self.starts = [self.opening, *(clause.end() for clause in _CLAUSE.finditer(text, self.opening))]
        self.korean = bool(HANGUL.search(text))


class Phrases:
    """A line with `^^` opens the sentence, one with `^` opens a clause, and the others start at any word.

    Each sort is compiled when it is first needed.
    """

    def __init__(self, lines: str) -> None:
        lines = re.sub(r"<[a-z' ]+>", lambda name: _PARTS[name[0]], lines)
        self._lines = [line.strip() for line in lines.strip().splitlines()]

    def find(self, clauses: Clauses) -> int | None:
        """Where one of them ends in a sentence."""
        text, (opening, clause, word) = clauses.text, self._english
        found = opening and opening.match(text, clauses.opening)
        for start in clauses.starts if clause else ():
            found = found or (clause and clause.match(text, start))
        found = found or (word and word.search(text))
        if clauses.korean and not found:
            found = self._korean and self._korean.search(text)
        return found.end() if found else None

    def __contains__(self, clauses: Clauses) -> bool:
        return self.find(clauses) is not None

    @cached_property
    def _english(self) -> list[re.Pattern[str] | None]:
        sorts: dict[int, list[str]] = {2: [], 1: [], 0: []}
        for line in self._lines:
            if not HANGUL.search(line):
                sorts[len(line) - len(line.lstrip("^"))].append(line.lstrip("^"))
        return [_either(sort, r"\b(?=\w)") for sort in sorts.values()]

    @cached_property
    def _korean(self) -> re.Pattern[str] | None:
        return _either([line for line in self._lines if HANGUL.search(line)])


def _either(lines: list[str], start: str = "") -> re.Pattern[str] | None:
    return re.compile(f"{start}(?:{'|'.join(lines)})") if lines else None
