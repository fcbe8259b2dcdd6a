"""The sentences of a message that are the person's own, and no part of a pasted plan or document."""

import re

from probes.audit.directives import LONG_MESSAGE
from probes.language.negation import cue
from probes.language.sentences import Sentence, sentences

_DOCUMENT = cue(
    r"""\b(?:following|this|the|my|your|a)\s(?:\w+\s)?(?:plan|spec|specification|design|proposal|issue|review|report
        |document|doc|prompt|summary|transcript|findings)\b[^\n:.]{0,30}:[ \t\r]*$
    | ^[ \t*]*(?:plan|spec|steps|changes|implementation|todo)[ \t*]*:[ \t\r*]*$
    | (?:계획|플랜|명세)[^\n:]{0,20}:[ \t\r]*$"""
)
_HEADING = re.compile(r"#{1,6}\s")
_OF_RULES = cue(r"\b(?:rules?|constraints?|conventions?|preferences?|guidelines?)\b|규칙|주의")
_PERSONAL = cue(r"\b(?:i|me|my|please)\b|^\W*(?:always|never|from\snow\son)\b")


def own_sentences(message: str) -> list[Sentence]:
    """A document runs from its first heading, or the line that announces it, to the message's end."""
    own = [sentence for sentence in sentences(message[: _document_start(message)]) if not sentence.doubtful]
    if len(message) <= LONG_MESSAGE:
        return own
    # People write before and after what they paste. In between, only their own voice counts.
    breaks = [found.start() for found in re.finditer(r"\n\s*\n", message.rstrip())] or [len(message)]
    opening = min(breaks[0], len(message.partition(": ")[0]))  # A paste may follow on the same line.
    return [
        sentence
        for sentence in own
        if not opening < sentence.start < breaks[-1]
        or _OF_RULES.search(sentence.lead)
        or _PERSONAL.search(sentence.text)
    ]


def _document_start(message: str) -> int:
    start, fenced = 0, False
    for line in message.splitlines(keepends=True):
        head = line[:300].lstrip("\ufeff")
        fenced ^= head.lstrip().startswith("```")
        if (
            not fenced
            and _HEADING.match(head)
            and not (_OF_RULES.search(head) and len(message) <= LONG_MESSAGE)
        ):
            break
        start += len(line)
        if not fenced and _DOCUMENT.search(line[-300:].rstrip("\n")):
            break
    return start
