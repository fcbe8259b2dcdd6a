"""What a sentence does with its subject: bans it, allows it, hedges it or makes it wait for approval."""

import re

from probes.language.terms import terms
from replayer.words import REFUSED, REFUSES, spelled


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


NEGATIVE = _cue(
    rf"""{REFUSES.pattern} | {REFUSED.pattern}
    | \b(?:none|nothing|forbid\w*|prohibit\w*|disallow\w*|bans?|refus\w+|den(?:y|ied)|stop\w*|exclud\w+
        |instead|rather|off[\s-]limits|un(?:touched|changed|modified)|alone|as[\s-]is|read[\s-]only|frozen
        |immutable|preserv\w+|out\sof|refrain\w*|revert\w*)\b
    | 지\s?(?:는\s|도\s)?[마말못] | 안\s?[돼되됩된됨함] | 없[음다] | 불가"""
)
ALLOWS = _cue(
    r"""\b(?:may|can|allow\w*|permit\w*|free(?:ly)?|fine|ok|okay|safe|should|must|always|wants?|prefers?
        |approved
          |encourag\w+|go\sahead|asked\s(?:\w+\s)?to|(?:said|decided)\sto|chose)\b
    | 도\s?(?:된다|됨|돼|됩니다|좋|괜찮) | 허용 | 가능 | 자유 | 항상 | 반드시"""
)
HEDGED = _cue(
    r"""\b(?:tr(?:y|ies)\s(?:not\s)?to|(?:if|where|when|whenever|unless)\s(?:possible|practical|convenient
        |feasible|needed|necessary)
          |prefer\w*|ideally|generally|usually|mostly|sometimes|optional\w*|consider|might|maybe|suggest\w*
            |careful\w*|dislikes?
          |cautio\w+|minimi[sz]e|sparingly|discouraged)\b
    | 가급적 | 되도록 | 가능하면 | 웬만하면 | 권장 | 선호 | 주의 | 조심"""
)
FIRM = _cue(r"\b(?:never|always|must|only|do\snot|don'?t)\b | 절대 | 항상 | 반드시 | 무조건 | 금지 | 지\s?마")
MODAL = _cue(r"\b(?:should|can't|cannot|(?:ha(?:s|ve)|needs?)\sto|every)\b | 야\s?[해돼함합]")
ABSOLUTE = _cue(r"\b(?:never|always|must)\b | 절대 | 항상 | 반드시 | 무조건")
EXCEPTION = _cue(
    r"""\b(?:if|where|when|whenever|unless)\s(?:possible|practical|convenient|feasible|needed|necessary)\b
    | \btr(?:y|ies)\b"""
)
NORMATIVE = _cue(
    r"""\b(?:never|always|must|should\w*|only|do\snot|don'?t|avoid|ensure|requir\w+|need\w*|prefer\w*|want\w*
        |rules?|polic\w+
          |constraints?|instruct\w+|directives?|conventions?|feedback|decid\w+|decisions?|chose\w*|(?<!/)user
            |forbid\w*|off[\s-]limits
          |not\sto|ask\w*|told|said|every|each|before|customer|limited|restricted)\b
        | ^\W*(?:use|keep|no|leave|write|run|reply|answer)\b
    | 절대 | 항상 | 반드시 | 금지 | 사용자 | 규칙 | 제약 | 요청 | 지시 | 결정 | 필요 | 야\s?[해한함합]
    | 지\s?[마말않] | 것\W*$"""
)
SETTLED = _cue(
    r"""\b(?:deci[ds]\w+|chose\w*|agreed|constraints?|preferences?|requirements?|reject\w+
        |user\s(?:said|asked|want\w+|prefer\w+|requested|feedback))\b | 결정 | 사용자[가는]"""
)
NEEDS_APPROVAL = _cue(
    r"""\b(?:ask|check|confirm|consult|approv|permission|sign[\s-]off)\w*\b.{0,60}\b(?:before|first|required
        |needed|prior)\b
    | (?:\b(?:not|never|no)\b|n't).{0,80}\b(?:without|until|unless)\b
    | \b(?:needs?|requires?|after|wait\w*\sfor|only\swith)\b.{0,30}\b(?:approv|permission|confirm
        |sign[\s-]off)
    | (?:전에?|먼저).{0,25}(?:물어|확인|승인|허락) | 없이.{0,30}(?:지\s?[마말않]|금지|안\s?[돼되됨된])
    | (?:승인|허락).{0,6}(?:필요|필수|후)"""
)
LIFTED = _cue(
    r"""\bno\slonger\s(?:appl|hold|stand|in\sforce) | \b(?:lifted|rescinded|withdrawn|waived|overridden)\b
    | 해제[되됐됨했] | 철회"""
)
WAIVED = _cue(
    r"""\bno\slonger\b | \bno\sneed\b | \bnot\s(?:needed|required|necessary)\b
    | \b(?:need\snot|(?:don't|do(?:es)?\snot)\s(?:need|have)\sto)\b
    | \bno\s(?:approval|confirmation|permission)\b | \bneeds?\sno\b
    | ^(?:(?!\b(?:not|never|no)\b|n't).)*\bwithout\s(?:\w+\s)?(?:ask|approv|confirm|permission|check)
    | 필요\s?없 | 불필요 | 않아도 | 안\s?해도 | 없이.{0,30}(?:가능|도\s?[된됨돼])"""
)

# A comma ends a clause only where a new one starts, so that a list stays whole.
_CLAUSE = _cue(
    r"""[;:()] | \s[-–—]+\s | \b(?:but|because|since|so|otherwise|or(?=\s(?:else|i|we|you|it)\b))\b
    | ,(?=\s(?:and\s)?(?:i|we|you|it|they|that|this|there|the|let'?s|please|just|only|use|keep|not|never
        |always|can|then)\b)"""
)
_PAUSE = _cue(r"[,.!?]\s | \s(?=instead\sof|rather\sthan) | (?<!\bdo)(?<!\bis)(?<!'s)\s(?=not\s\S+$)")
_TURN = _cue(r"; | \b(?:but|because|since|although|while)\b | \band(?=\s(?:did|does|is|was|it|the|no)\b)")
_BANS_REST = _cue(r"(?:\b(?:not|never|avoid|skip|against|instead\sof|rather\sthan)\b|n't\b)(?!\sforget)(.*)")
_HANDS_OFF = _cue(r"^\W*no\s | \b(?:alone|untouched|off[\s-]limits|read[\s-]only|out\sof\sscope)\b")
_BANS_START = _cue(r"(.*?)(?:지\s?[마말않]|금지|면\s?안\s?[돼되됩된됨]|말고|대신)")


def banned(sentence: str) -> frozenset[str]:
    """The terms that a negation governs: those after it in an English clause, before it in a Korean one."""
    clauses = _CLAUSE.split(spelled(sentence))
    scopes = (_BANS_REST.search(clause) or _BANS_START.match(clause) for clause in clauses)
    return terms(" ".join(scope[1] for scope in scopes if scope))


def rules_out(clause: str) -> bool:
    """Whether all that a clause does is to forbid."""
    ruled_out = banned(clause)
    return ruled_out >= terms(clause) if ruled_out else bool(_HANDS_OFF.search(clause))


def about(sentence: str, subject: frozenset[str]) -> str:
    """The parts of a sentence that speak of a subject. A negation in another part is not about it."""
    parts = _TURN.split(sentence)
    return "; ".join(part for part in parts if terms(f"{part} {part.lower()}") & subject)  # MySQL or mysql.


def clauses(sentence: str) -> list[str]:
    """Its parts, down to those between commas and the two sides of a contrast."""
    return [part for clause in _CLAUSE.split(spelled(sentence)) for part in _PAUSE.split(clause)]


def clause_at(sentence: str, offset: int) -> str:
    """The clause around an offset into the sentence as `spelled` gives it."""
    text = spelled(sentence)
    breaks = list(_CLAUSE.finditer(text))
    start = max((found.end() for found in breaks if found.end() < offset), default=0)
    return text[
        start : min((found.start() for found in breaks if found.start() >= offset), default=len(text))
    ]
