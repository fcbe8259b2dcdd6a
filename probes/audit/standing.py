"""Orders that a person worded as standing, and that make sense without the conversation around them.

These are restated to a model with nobody watching, so every doubt means no.
"""

import re
from itertools import islice, pairwise

from probes.language.sentences import Sentence, sentences
from replayer.words import normal

MAX_CLAUSES = 8

_FLAGS = re.IGNORECASE | re.VERBOSE
_OPENING = r"""(?:(?:please|pls|and|but|also|oh|ok|okay|so|just|btw|yes|no|note|important|rule|reminder
    |remember(?:\s(?:to|that))?|(?:make|be)\ssure\s(?:to|you)|one\smore\sthing
        |i\s(?:want|need)\syou\sto)\b[\s,:!-]++){0,4}"""
# An order takes the base form of its verb, which "always fails" and "never worked" do not have.
_VERB = r"""(?!(?:mind|again|the|an?|been|seen|saw|got|had|was|were|did|done|heard|thought|knew|said|made|went
    |came|ran|took|gave|found|felt|meant|gonna|ever|i|it|we|you|they|he|she|this|that|there|is|are|on|in|at
    |good|nice|happy|glad|true|false|null|empty|zero|same|so|too|when|with|[a-z]+[^\Wsuaie]s|[a-z]+[^\We]es
    |(?!embed|shred)[a-z]+[^\We]ed|[a-z]{2,}[^\Wr]ing)\b)[a-z][a-z-]+\b"""
_MODAL = r"(?:(?:you|we)\s(?:must|should|shall|need\sto|have\sto|are\sto)\s|let'?s\s)?"
_ALWAYS = re.compile(
    rf"""{_OPENING}(?: {_MODAL}(?:always|never(?:,?\sever)?),?\s+{_VERB}
        | (?:don'?t|do\snot)\s(?:you\s)?ever\s+{_VERB}
        | (?:don'?t|do\snot)\s.*\b(?:ever|under\sany\scircumstances?)\W*$
        | under\sno\scircumstances?\b
        | (?:[\w/.`'-]+\s){{1,5}}must\s(?:always|never)\s )""",
    _FLAGS,
)
_HENCEFORTH = r"""(?:from\s(?:now|here)\son(?:wards?|\sout)?|(?:going|moving)\sforward|henceforth
    |in\s(?:the\s)?future|from\sthis\spoint(?:\son|\sforward)?
        |for\sthe\srest\sof\s(?:the|this)\s(?:session|project))"""
_ORDER = rf"""{_OPENING}(?: (?:you|we)(?:'ll|\s(?:must|should|will|need|have|only|always|never|use))\b
    | (?:[\w/.`'-]+\s){{1,5}}(?:must|should)\s
    | (?!(?:my|our|things|maybe|perhaps|if|what|how|why)\b
        |\w+\s(?:will|is|are|may|might|could|would)\b){_VERB} )"""
_FROM_NOW_ON = re.compile(
    rf"""{_OPENING}{_HENCEFORTH}[\s,:-]+(?:(?:when|whenever|if|before|after|for|in)\b[^,]+,\s*)?{_ORDER}
        | {_ORDER}.*\b(?!in\s){_HENCEFORTH}\W*$""",
    _FLAGS,
)
_CONDITION = re.compile(
    rf"{_OPENING}(?:when|whenever|if|before|after|for|in|on|while|unless|(?:every|each)\stime)\b", _FLAGS
)
_CLAUSE = re.compile(r"[,;:]\s+(?:(?:and|but)\s+)?|\s[-–—]+\s|\s(?:and|but)\s+", re.IGNORECASE)
NARRATES = re.compile(
    r"""^\W*(?:i|it|they|he|she|the|these|those|my|our)\b(?!\s(?:want|need)\b).*\s(?:and|but)\s+$
    | \b(?:says?|said|wrote|reads?|states?|told|prints?|printed|outputs?|logs?|error|warning|message
        |example)\b
      [^,;]*[:,]\s+$
    | ^[^"]*"[^"]*$""",
    _FLAGS,
)
_DEPENDS = re.compile(
    r"""\b(?:always|never|ever|do|use|like|on,?\s\w+|forward,?\s\w+)\s(?:it|that|this|those|these|them|so)\b
          (?!\s(?:repo|repository|project|codebase|session|machine)\b)
    | \b(?:always|never|ever)\s(?!check|ensure|verify|confirm|assume|remember|forget|say|claim)\w+\s
          (?:it|that|this|those|these|them|there)\b(?!\s(?:repo|repository|project|codebase|session
            |machine)\b)
    | \b(?:to|in|on|with|from|of)\s(?:that|those)\b
    | \b(?:the\sabove|the\sfollowing|option\s\w|the\ssame\sway)\b
    | \b(?:for\snow|yet|today|tonight|this\stime|right\snow|for\sthe\smoment|for\sme)\b | :$
    | (?<![가-힣])(?:[그이저](?:거|것|건|걸|렇게|런|대로)|[그저]\s|거기|아직|일단|지금은|오늘|이번|당분간)""",
    _FLAGS,
)
_KOREAN_MARK = re.compile(
    r"절대(?! ?(?:경로|값|좌표|시간))|항상|언제나"
    r"|앞으로|이제부터|지금부터|매번|무조건|어떤 경우에도|(?<![가-힣])늘\s"
)
_KOREAN_ORDER = re.compile(
    r"""(?: 지\s?(?:는\s)?(?:마|마라|마요|말아|말아라|말아요|말자|말기) | 세요 | 십시오 | [가-힣]\s?줘요?
    | [할쓸말둘킬릴길울]\s?것
          | 금지(?:야|다|입니다|예요)? | [해어아여써]라 | 하자 | 쓰자 | [합씁]시다 | 하도록(?:\s해)?
        | 바랍니다
          | 야\s?(?:해요?|한다|합니다|함|돼요?|됩니다) | 면\s?안\s?(?:돼요?|된다|됩니다|됨) )\W*$""",
    re.VERBOSE,
)
# The plain ending is both "do it" and "it does". A subject or a word for failure shows the second.
_KOREAN_PLAIN = re.compile(r"(?:해|써|돌려|붙여|지켜|남겨|만들어|물어봐|받아|적어|넣어)\W*$")
_KOREAN_REPORT = re.compile(
    r"\S[이가]\s|(?:실패|발생|이상|필요|불안|궁금|감사|미안|부탁|성공|동작|작동|통과)해|(?<![가-힣])(?:[나저]는|난|안|못)\s"
)
EXCEPTION = re.compile(r"(?:except|unless|the only exception)\b|단,|다만", re.IGNORECASE)


def standing_orders(message: str) -> list[str]:
    """The self-contained standing orders in what a person typed: verbatim, in order, each once."""
    orders = []
    for sentence, following in pairwise([*sentences(message), Sentence("", 0)]):
        start = None if sentence.doubtful else order_start(sentence.text)
        if start is None or _DEPENDS.search(normal(sentence.text[start:])):
            continue
        # Without its exception, an order would say more than the person did.
        has_exception = EXCEPTION.match(following.text) and following.start - sentence.end < 4
        orders.append(message[sentence.start + start : (following if has_exception else sentence).end])
    return list(dict.fromkeys(orders))


def order_start(sentence: str) -> int | None:
    """Where a standing order starts in a sentence, which leaves out a one-off request before it."""
    text = normal(sentence)
    if text.rstrip("!. ").endswith("?") or len(text.split()) < 2:
        return None
    if mark := _KOREAN_MARK.search(text):
        plain = _KOREAN_PLAIN.search(text) and not _KOREAN_REPORT.search(text)
        return _korean_start(sentence, mark[0]) if plain or _KOREAN_ORDER.search(text) else None
    if _ALWAYS.match(text) or _FROM_NOW_ON.match(text):
        return 0
    for clause in islice(_CLAUSE.finditer(sentence), MAX_CLAUSES):
        before, rest = normal(sentence[: clause.end()]), normal(sentence[clause.end() :])
        if (_ALWAYS.match(rest) or _FROM_NOW_ON.match(rest)) and not NARRATES.search(before):
            is_scope = _CONDITION.match(before) or (clause[0].startswith(":") and len(before.split()) < 4)
            return 0 if is_scope else clause.end()
    return None


def _korean_start(sentence: str, mark: str) -> int:
    requests = list(re.finditer(r"(?:주고|줘|주세요),?\s+(?:그리고\s+)?", sentence.partition(mark)[0]))
    return requests[-1].end() if requests else 0
