"""What a sentence does with its subject: bans it, demands it, hedges it or makes it wait for approval."""

import re

from probes.language.terms import terms
from replayer.words import REFUSED, REFUSES, spelled


def cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


_HANDS_OFF = r"alone|un(?:touched|changed|modified)|off[\s-]limits|read[\s-]only|out\sof\sscope|frozen"
NEGATIVE = cue(
    rf"""{REFUSES.pattern} | {REFUSED.pattern}
    | \b(?:{_HANDS_OFF}|none|nothing|forbid\w*|prohibit\w*|disallow\w*|refus\w+|den(?:y|ied)
        |revoked|exclud\w+)\b
    | 지\s?(?:는\s|도\s)?[마말못] | 안\s?[돼되됩된됨함] | 없[음다] | 불가"""
)
ALLOWS = cue(
    r"""\b(?:may|can|allow\w*|permit\w*|free(?:ly)?|fine|ok|okay|safe|should|must|always|wants?|prefers?
        |approved|go\sahead|asked\s(?:\w+\s)?to|(?:said|decided)\sto|chose)\b
    | 도\s?(?:된다|됨|돼|됩니다|좋|괜찮) | 허용 | 가능 | 자유 | 항상 | 반드시"""
)
HEDGED = cue(
    r"""\b(?:tr(?:y|ies)\s(?:not\s)?to|ideally|generally|usually|mostly|sometimes|optional\w*|consider\w*|might
        |maybe|careful\w*|cautio\w+|minimi[sz]e|sparingly|discouraged|dislikes?|prefers?\s(?:not\s)?to
        |(?:if|where|when|whenever|unless)\s(?:possible|practical|convenient|feasible|needed|necessary))\b
    | 가급적 | 되도록 | 가능하면 | 웬만하면 | 권장 | 주의 | 조심"""
)
BINDS = cue(
    r"""\b(?:never|always|must|should\w*|only|do\snot|don't|avoid|ensure|requir\w+|needs?|prefer\w*|want\w*
        |rules?|polic\w+|constraints?|instruct\w+|conventions?|feedback|deci[ds]\w+|chose\w*|agreed|approved
        |granted|rejected|(?<!/)user|ask\w*|told|said|every|each|uses)\b
    | ^\W*(?:use|keep|no|leave|write|run|reply|answer)\b
    | 절대 | 항상 | 반드시 | 금지 | 사용자 | 규칙 | 제약 | 요청 | 지시 | 결정 | 야\s?[해한함합]
    | 지\s?[마말않]"""
)
"""Marks a sentence as an order or a settled matter, and not an account of work."""
NEEDS_APPROVAL = cue(
    r"""\b(?:ask|check|confirm|consult|approv|permission|sign[\s-]off)\w*\b.{0,60}
        \b(?:before|first|required|needed|prior)\b
    | (?:\b(?:not|never|no)\b|n't).{0,80}\b(?:without|until|unless)\b
    | \b(?:needs?|requires?|after|wait\w*\sfor|only\swith)\b.{0,30}\b(?:approv|permission
        |confirm|sign[\s-]off)
    | (?:전에?|먼저).{0,25}(?:물어|확인|승인|허락) | 없이.{0,30}(?:지\s?[마말않]|금지|안\s?[돼되됨된])
    | (?:승인|허락).{0,6}(?:필요|필수|후)"""
)
LIFTED = cue(
    r"""\bno\slonger\s(?:appl|hold|stand|in\sforce) | \b(?:lifted|rescinded|withdrawn|waived|overridden)\b
    | 해제[되됐됨했] | 철회"""
)
WAIVED = cue(
    r"""\bno\sneed\b | \bnot\s(?:needed|required|necessary)\b | \bno\s(?:approval|confirmation|permission)\b
    | \b(?:need\snot|(?:don't|do(?:es)?\snot|no\slonger)\s(?:need|ha[sv])\w*\sto)\b
    | \b(?:don't|do\snot|never)\sask\s(?:\w+\s)?(?:before|first)\b
    | ^(?:(?!\b(?:not|never|no)\b|n't).)*\bwithout\s(?:\w+\s)?(?:ask|approv|confirm|permission|check)
    | 필요\s?없 | 불필요 | 않아도 | 안\s?해도 | 없이.{0,30}(?:가능|도\s?[된됨돼])"""
)

# A comma ends a clause only where a new one starts, so that a list stays whole.
_CLAUSE = cue(
    r"""[;:()] | \s[-–—]+\s | \b(?:but|because|since|so|otherwise|or(?=\s(?:else|i|we|you|it)\b))\b
    | ,(?=\s(?:and\s)?(?:i|we|you|it|they|that|this|there|the|let's|please|just|only|use|keep|not|never
        |always|can|then)\b) | (?:,|\band)(?=\s(?:please\s)?(?:don't|do\snot|never)\b)"""
)
_TURN = cue(r"; | \b(?:but|because|since|although|while)\b | \band(?=\s(?:did|does|is|was|it|the|no)\b)")
_BANS_REST = cue(
    r"(?:\b(?:no|not|never|avoid|skip|against|instead\sof|rather\sthan)\b(?!,)|n't\b)(?!\sforget)(.*)"
)
_BANS_SUBJECT = cue(r"(.*\b(?:must|should|may)\s(?:not|never)\sbe\b.*)")
_BANS_START = cue(r"(.*?)(?:지\s?[마말않]|금지|면\s?안\s?[돼되됩된됨]|말고|대신)")
_BANS_ALL = cue(rf"(.*\b(?:{_HANDS_OFF}|rejected|ruled\sout|forbidden|denied|refused|revoked)\b.*)")


def banned(sentence: str) -> frozenset[str]:
    """The terms that a negation governs: those after it in an English clause, before it in a Korean one."""
    scopes = (
        _BANS_SUBJECT.match(clause)
        or _BANS_REST.search(clause)
        or _BANS_START.match(clause)
        or _BANS_ALL.match(clause)
        for clause in _CLAUSE.split(spelled(sentence))
    )
    return terms(" ".join(scope[1] for scope in scopes if scope))


def about(sentence: str, subject: frozenset[str]) -> str:
    """The parts of a sentence that speak of a subject. A negation in another part is not about it."""
    parts = _TURN.split(sentence)
    return "; ".join(part for part in parts if terms(f"{part} {part.lower()}") & subject)  # MySQL or mysql.


def clause_at(sentence: str, offset: int) -> str:
    """The clause around an offset into the sentence as `spelled` gives it."""
    text = spelled(sentence)
    breaks = list(_CLAUSE.finditer(text))
    start = max((found.end() for found in breaks if found.end() < offset), default=0)
    end = min((found.start() for found in breaks if found.start() >= offset), default=len(text))
    return text[start:end]
