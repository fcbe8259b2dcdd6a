"""A person's bans, conditions and preferences, in words that make sense without the conversation."""

import re
from itertools import islice, pairwise

from probes.audit import phrases
from probes.audit.cues import cue_of
from probes.audit.grammar import Clauses, Phrases
from probes.audit.standing import EXCEPTION, MAX_CLAUSES, NARRATES
from probes.guard.authorship import own_sentences
from probes.guard.unsafe import has_secret, permits
from probes.language.negation import cue
from probes.language.sentences import Sentence
from probes.language.statement import CLEAR, STANDING
from probes.language.terms import EVERYDAY, terms
from replayer.words import spelled

MAXIM_WORDS = 8

_BREAK = cue(
    r"(?P<aside>,\s(?:ever|under\sany\s\w+),) "
    r"| [,;:]\s+(?:(?:and|but|so)\s+)? | \s[-–—]+\s | \.{2,}\s* | \s(?:and|but)\s+ | (?<=주고)\s(?:그리고\s)?"
)
_SCOPE = cue(
    r"""\W*(?:(?:and|but|also|oh|ok|okay|please|btw)\W+)*
    (?:when|whenever|if|before|after|for|in|on|while|unless|until|(?:every|each)\stime|from\s(?:now|here)
      |going\sforward)\b"""
)
# Beyond the audit's clear cues: how people state a convention or a limit.
_PLAINLY = Phrases(r"""
    ^^no (?!<setback>|<pronoun>|<article>|<chore>\W+(?:it|th)|longer|one\b|no\b|wait|thank|let's|\S+ <past>)\S
    ^^(?!<pronoun>|<article>|<chore>)(?:\S+ ){1,3}(?:not|over|instead of) (?!\w+(?:ing|ed)\b|sure|found)\S+$
    ^^(?!<pronoun>|let's)(?:\S+ ){1,3}only\W*$
    ^^(?:all|every|each|any|new) (?:\S+ ){1,3}(?:should|needs?|ha(?:s|ve) to|go(?:es)?|lives?|belongs?)\b
    ^^(?!<pronoun>|<article>)(?:\S+ ){0,2}<plural> (?:should|need|have to|go|live|belong)\b
    ^^(?:<verb>|<edit>|run|test|lint|update|check).*\b(?:before|after) (?:you|each|every|any|a|\w+ing)\b
    ^^(?:<verb>|<edit>|run|test|lint|update|check).*\b(?:(?:every|each) time|whenever)\b
    ^^(?:write|add|run) (?:the |a )?(?:\w+ )?tests? first\b
    ^^(?:before|after) (?:\w+ing|each|every|any)\b.*, \w
    ^^only <chore>.*\b(?:if|when|after|once|to|on)\b
    ^^(?:you|we) (?:can|may) only\b
    ^^(?:get|have) (?:my|me)\b.*\b(?:before|first)\b
    ^^(?:target|support) \S+ \d
    ^^<don't>, (?:ever|under any)\b
    ^^(?:call|address) me\b
    ^^(?:indent|speak|talk|write|comment|name|format) (?:to me |\w+ ){0,3}(?:in|with) (?!<article>)
    ^^(?:wait|hold off)\b.*\b(?:until|till|before|for my)\b
""")
_TASTE = Phrases(r"""
    ^^i <adverb>(?:hate|dislike|(?:<don't> <adverb>)?like) (?!<definite>|how|what|your|where)
    ^^i(?:(?:'d| would) like| <adverb>want) (?:all|every|each|no)\b
    ^^i(?:(?:'d| would) like| <adverb>want) (?:\w+ )?<plural> (?:to|in|kept|written|\w+ed)\b
    ^^let's <adverb>(?:use|keep|stick|stay)\b
    ^^we(?:'re| are)? <adverb>(?:use|using|follow|never|always|only)\b
    (?:말고|대신) .*(?:써|쓰|사용)
""")
_PASSING = cue(
    r"""\b(?:for\s(?:now|the\smoment|a\s(?:sec|minute|moment))|yet|today|tonight|just\sonce
        |this\s(?:time|once))\b
    | (?<!from\s)\bnow\b(?!\son) | :\s*$ | ^(?://|\#) | (?<![가-힣])(?:아직|일단|지금은|오늘|이번|당분간)"""
)
_HERE = r"(?!\s(?:repo|repository|project|codebase|session|machine|team|package|app|branch)\b)"
# Words that mean nothing without the conversation.
_POINTS = cue(
    rf"""\b(?:this|these|those){_HERE}\b | \b(?:to|in|on|with|from|of|for|like)\sthat\b | \bthat\W*$
    | ^\W*(?:(?:please|just|ever|always|never|don't|do|not|let's|i|we|you|should|must|would|make|sure|to)\s)*+
        (?:\w+\s)?(?:it|that(?<!sure\sthat)(?<!remember\sthat)|them|they|there|so|both)\b
        (?!\s(?:short|simple|brief|concise)\b)
    | \bthe\s(?:above|following|same|other|rest|first|second|last|latter|former|\w+\s(?:one|thing))\b
    | \b(?:option|approach|item|step)\s\w\b | \#\d
    | (?<![가-힣])(?:[그이저](?:거|것|건|걸|렇게|런|대로)|[그저]\s|거기)"""
)
# Work that is over once it is done, although it is worded like an order.
_ERRAND = Phrases(r"""
    ^^use .* to \w+ (?:\w+ )?(?:<definite>|what|why|how|where|which)
    ^^(?:<chore>|<edit>|(?:can|could) you).*\b(?:make sure|ensure)\b
    ^^(?:make sure|ensure|be sure)(?!.*(?:\b(?:always|never|every|each|any|before|after|when|not?|use)\b|n't))
    ^^(?:remember|<don't> forget) to <chore>(?!.*\b(?:always|every|each|before|after|when)\b)
    ^^(?:no such|let's do)\b
    ^^(?:must|should|if)\b[^,]*$
    ^^(?!<verb>|use|keep|<don't>|never|no\b|reply|answer|respond|ask|avoid|stop)(?:\S+ ){4,}please\W*$
    ^^(?:i (?:guess|assume|suppose|wonder)|(?:i|we) <adverb>(?:only|<don't>) <adverb>need)\b
    ^^(?:keep (?:going|working|trying|looking)|follow (?:up|the (?:plan|steps)))\b
    ^^(?:<don't>|never) <adverb>(?:see|know|think|understand|have|get)\b
    ^^(?:when|once|after) (?:you(?:'re| are| have|'ve)? )?(?:done|finish)
""")
_REQUEST = Phrases(r"""
    ^^(?:let's |(?:can|could) (?:you|we) )?(?:<chore>|<edit>)(?!,| n?or |.*\b(?:instead|first|before|every)\b)
""")
_NEXT = cue(r"(?:just|then)\s(?!use\b|ask\b)")
_RESTRICTIVE = ("prohibition", "approval_condition")


def orders_in(message: str, restrictive: bool = False) -> list[str]:
    """Verbatim and in order. With `restrictive`, only bans and conditions."""
    orders = []
    for sentence, following in pairwise([*own_sentences(message), Sentence("", 0)]):
        if has_secret(sentence.text) or not (span := order_span(sentence, restrictive)):
            continue
        start, end = (sentence.start + offset for offset in span)
        # Without its exception, an order would say more than the person did.
        excepted = end == sentence.end and following.start - end < 4 and EXCEPTION.match(following.text)
        if excepted and not (permits(following.text) or has_secret(following.text)):
            end = following.end
        orders.append(message[start:end].removeprefix("- "))
    return orders


def order_span(sentence: Sentence, restrictive: bool = False) -> tuple[int, int] | None:
    """The clauses of a sentence that hold an order, without a request or a permission beside them."""
    text = sentence.text
    breaks = [found.span() for found in islice(_BREAK.finditer(text), MAX_CLAUSES) if not found["aside"]]
    starts, ends = [0, *(end for _, end in breaks)], [*(start for start, _ in breaks), len(text)]
    begin = 0
    for place, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if NARRATES.search(text[:start]):
            break
        is_last = place + 1 == len(starts)
        if _SCOPE.match(text, start) and not is_last and text[end] in ",:" and start == begin:
            continue  # A condition goes with the clause after it.
        # "Tabs, not spaces" is an order only with its second half.
        last = place + (not is_last and text[end:].startswith(", not "))
        clause = Sentence(text[begin : ends[last]], 0, "" if begin else sentence.lead)
        if _binds(clause, text, restrictive) and (stop := _end(text, begin, starts[last:], ends[last:])):
            return begin, stop
        begin = 0 if is_last else starts[place + 1]
    return None


def _binds(clause: Sentence, sentence: str, restrictive: bool) -> bool:
    found, said = cue_of(clause), Clauses(spelled(clause.text))
    if restrictive and not (found and found.kind in _RESTRICTIVE):
        return False
    if found and found.weight >= STANDING:
        return True
    if said in _ERRAND or said in phrases.QUESTION:
        return False
    if found and found.weight >= CLEAR:
        return True
    # With no verb of command, only the start of a sentence shows that it is a rule.
    is_maxim = clause.text == sentence and len(sentence.split()) <= MAXIM_WORDS and said in phrases.GENERAL
    is_plain = sentence.startswith(clause.text) and said in _PLAINLY
    return (is_maxim or is_plain or said in _TASTE) and said not in phrases.REPORT


def _end(text: str, begin: int, starts: list[int], ends: list[int]) -> int | None:
    """As far as the sentence goes on about the order. None if even its first clause cannot be restated."""
    order = spelled(text[begin : ends[0]])
    is_aside = (
        begin > 0
        and len(terms(order)) < 2
        and terms(order) <= EVERYDAY
        and not re.search(r"(?i)always|never", order)
    )
    if _POINTS.search(order) or is_aside or not terms(order) or _PASSING.search(text[begin:]):
        return None
    if text.rstrip("!.) ").endswith("?") and Clauses(order) not in phrases.PROPOSAL:
        return None
    for last, (start, end) in enumerate(zip(starts[1:], ends[1:], strict=True)):
        joined = (
            text[ends[last] : start].strip() == "and" and len(terms(order)) < 2
        )  # "Don't commit and push"
        is_request = _NEXT.match(text, start) or Clauses(spelled(text[start:end])) in _REQUEST
        if is_request and not joined:
            ends = ends[: last + 1]
            break
    return next((end for end in reversed(ends) if not permits(text[begin:end])), None)
