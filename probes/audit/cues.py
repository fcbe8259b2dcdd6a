"""How much a sentence sounds like an instruction that outlasts its turn, in English or Korean.

The cues are grammar and stock phrases: mood, modality, negation, scope in time. None names a subject.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from probes.audit.document import Kind
from probes.audit.prose import Sentence, normal
from probes.audit.standing import order_start

REMARK, HINT, POSSIBLE, LIKELY, CLEAR, STANDING = 0.5, 1.0, 1.5, 2.0, 3.0, 4.0


class Cue(NamedTuple):
    kind: Kind
    weight: float
    start: int = 0
    """Where it stands in the normalised sentence."""


_FILLER = r"""(?:(?:please|pls|and|but|also|so|then|just|oh|ah|ok|okay|yes|yeah|yep|no|now|actually|maybe
            |well|hm+
    |btw|wait|right|sure|note|important|again)\b[\s,.:!]++){0,4}"""
# Where an imperative can stand.
_HEAD = rf"(?:^\W*+|[,;:(]\s*+|\s[-–—]+\s|\.\.\.\s*|\b(?:and|but|please|so)\s){_FILLER}"
# Work that is over once it is done.
_CHORE = r"""(?:commit|push|pull|merge|rebase|run|re-?run|check|look|have\sa\slook|take\sa\slook|see|review
            |fix
    |continue|proceed|go\s(?:ahead|on|back|through)|keep\sgoing|move\son|start\swith\s\W|try\sagain|test
            |debug|discuss
    |talk|think|find|figure|investigate|explain|show|tell|read|open|create|implement|build|deploy|update|get
            |tackle
    |address|work|finish|verify|resume|mark|do\s(?:it|that|this|another
            |an?\s(?:quick|commit|review|pass|test|check|release))|go\W*$|know|understand|help|write\sup)\b"""
_OPTION = r"""(?:(?:option|approach|plan|variant)\s\#?\w\b|(?-i:[B-D])\b(?![+#'-])
            |(?-i:A)(?=[.),]|\s(?:is|seems|sounds)|$))"""

_TABLE: list[tuple[Kind, float, str]] = [
    (
        "approval_condition",
        CLEAR,
        r"""\b(?:ask|check\swith|confirm\swith|consult|tell\sme|show\sme
            |let\sme\s(?:know|review|see|check))\b.{0,60}
              \b(?:before|first)\b
        | \b(?:without|until|unless|only\s(?:after|if|when|once))\b.{0,30}
              \b(?:ask\w*|approv\w+|permission|confirm\w*|sign[\s-]off|go-ahead|i\s(?:say|tell|give)|told)\b
        | \b(?:wait\sfor|get|needs?|requires?)\s(?:\S+\s){0,3}(?:approval|permission|confirmation
            |sign[\s-]off|go-ahead)
        | \b(?:should|must)\sask\b | \bbefore\b.{0,50},\s(?:please\s)?(?:ask|check\swith|confirm)
        | (?:전에|먼저).{0,25}(?:물어|확인\s?받|승인|허락|알려)
        | (?:승인|허락|확인|동의)\S{0,2}\s?(?:없이|받[고은기아])""",
    ),
    (
        "prohibition",
        CLEAR,
        rf"""{_HEAD}(?:don'?t|do\snot|never)\s(?!know|worry|think|understand|see\b|mind|forget|remember
            |get\sit|have\b
              |\w+ed\b|\w+[^s]s\b|seen|saw|got|had|heard|been)
        | {_HEAD}(?:avoid|stop\s\w+ing|quit\s\w+ing|no\smore|no\sneed|refrain|stay\s(?:away|out)|hands\soff)\b
        | \b(?:must|should|shall|you\smay)(?:\snot|n'?t|\snever)\b(?!\s(?:it|we|that|this|the)\b)
        | \blet'?s\s(?:not|avoid|never)\b
        | \b(?:i|we)\s(?:really\s|also\s|still\s)?(?:don'?t|do\snot|never)\s(?:really\s)?(?:want|need|allow
            |use)\b
        | \b(?:you|we)\s(?:can'?t|cannot)\s(?:use|change|touch|break|have|add|rely|assume)\b
        | \b(?:not\sallowed|forbidden|prohibited|off[\s-]limits|out\sof\sscope|rather\snot|try\snot\sto)\b
        | \bleave\b.{{1,50}}\b(?:alone|as[\s-]is|as\s(?:it\sis|they\sare)|untouched|unchanged|out)\b
        | 지\s?(?:는\s|도\s)?(?:마(?![가-힣])|마[세라십요]|말[아고자것라기\s]|않도록) | 금지
        | 면\s?안\s?[돼되됩된됨] | 필요\s?없""",
    ),
    (
        "requirement",
        CLEAR,
        rf"""\b(?:must(?!\s(?:have\s(?:been|\w+ed)|be\s(?:a|some)\w*\s))
            |(?<!to\s)(?:make\ssure|be\ssure|ensure)|(?:keep|bear)\sin\smind
              |mandatory|stick\s(?:to|with)|at\sall\stimes|as\sa\srule|rule\sis|directive|policy\sis
            |convention\sis)\b
        | {_HEAD}(?:remember\b|don'?t\sforget|prefer\b
            |only\s(?:use|edit|change|touch|run|modify|do|commit|add|write)\b
              |(?:when|whenever|(?:every|each|any)\stime|before
            |after)\syou\b(?!\s(?:\w+ed|said|did|were|ran)\b|'re\sdone))
        | \b(?:i|we)(?:'d|\swould)?\s(?:\w+ly\s)?(?:prefer|rather)\b
        | \b(?:should|to|we|would)\s(?:always|only)\b | \bi\s(?:only|always)\swant
        | {_HEAD}(?:use|keep|follow|preserve|maintain|treat|respect|stay
            |(?:answer|reply|respond|write)\s(?:\w+\s){{0,3}}in)
              \s(?!going|up\b|getting|case)
        | 반드시 | (?<![가-힣])꼭\s | 필수 | 명심 | 잊지
        | 야\s?(?:만\s)?(?:해|한다|합니다|함|돼|됩니다|된다) | 유지[해하]
        | 어로\s?(?:해|말) | [만로]\s?(?:사용|써|쓰|작성|답|대답|수정) | 때마다.*(?:줘|세요|해|것)\W*$""",
    ),
    (
        "rejection",
        LIKELY,
        r"""^\W*(?:no+|nope|nah)\b(?!\s(?:problem|worries|idea|errors?|luck|change|it'?s\sfine))\W+\w+\W+\w+
        | \b(?:i|we)\s(?:don'?t|do\snot)\s(?:really\s)?(?:like|care
            |think\s(?:we|you|that|it)\s(?:should|needs?))
        | \b(?:not\swhat\si|(?:doesn'?t|does\snot)\smake\ssense|makes\sno\ssense|overkill|over-?engineer\w*
            |not\sa\sfan
              |not\s(?:needed|necessary|worth|acceptable)|unnecessary|bad\sidea|i\s(?:hate|dislike))\b
        | \b(?:is|'s|are|seems?|feels?)\s(?:way\s|a\sbit\s)?too?\s(?:much|many|complex|complicated|risky
            |verbose|big|hacky)
        | \bi(?:'ll|\swill|\scan)\s(?:do\s(?:it|that|this)|handle|take\scare)\b
        | \bi(?:'ll|\swill)\b.*\b(?:myself|manually)\b
        | (?:^|[,;]\s|\s-\s|\b(?:and|but|please)\s)no\s(?!problem|worries|idea|errors?|luck|longer|wait|one\b
            |i\b|it\b|that\b)
              [\w-]++(?:\s[\w-]++){0,3}(?:$|[,.!])
        | \b(?:that|this|it)(?:'s|\sis)\s(?:\w+ly\s)?(?:wrong
            |not\s(?:right|correct|how|the\s(?:way|point|right)))
        | \b(?:i\s(?:already\s)?(?:told|asked)\syou|i\ssaid|you\skeep\s\w+ing)\b
        | ^아니[요야,\s] | 싫[어다] | 별로[야다예] | 과해 | 내가\s(?:직접\s)?할""",
    ),
    (
        "requirement",
        LIKELY,
        rf"""(?<!\bwe\s)(?<!\bit\s)(?<!\bthis\s)(?<!\bthat\s)(?<!\bthere\s)(?<!\bi\s)\b(?:should|ought\sto
            |(?:is|are)\s(?:supposed|meant|required)\sto)\b(?!\s(?:i|we
            |be\s(?:fine|ok|good|there|done|in\sthere)
              |work|have\s(?:been|\w+ed))\b)
        | (?<!\bi\s)(?<!\bwe\s)(?<!\bit\s)\b(?:needs?|ha(?:ve|s))\sto\s(?!{_CHORE})
        | \b(?!which|that|who)\w+\sneeds\s(?!to\b|it\b)
        | \b(?:i|we)(?:(?:'d|\swould)?\s(?:\w+ly\s|just\s|do\s|also\s|still\s)?want
            |(?:'d|\swould)\slike)\s(?!(?:you\s)?to\s(?:{_CHORE}|make|add|do\b))
        | \bit(?:'d|\swould)\sbe\s(?:good|better|nice|best|great)\b
        | \b(?:by\sdefault|defaults?\sto|at\s(?:most|least)\s\d)
        | \b(?:it'?s|is)\s(?:\w+\s)?(?:important|critical|essential|intentional|deliberate)\b
        | 으면\s?(?:좋|해|한다|합니다) | 도록\s?[해하] | 중요[해하합]""",
    ),
    (
        "approval_condition",
        LIKELY,
        rf"""(?:\blet'?s|{_HEAD}(?:write|test|run|add|check|plan|discuss))\b.{{1,50}}\bfirst\W*(?:$|,)
        | \bbefore\s(?:committing|pushing|merging|deploying|making|changing)\b
        | \b(?:hold\soff|not\syet)\b""",
    ),
    (
        "decision",
        LIKELY,
        rf"""\b(?:go|going)\s(?:with|for)\b | \b(?:instead|rather\sthan)\b | ,\snot\s(?!sure)\w
        | \b(?:let'?s|we(?:'ll|\swill|'re\sgoing\sto))\s(?:just\s|also\s|only\s)?
              (?:use|keep|leave|skip|drop|call|name|store|put|stay|switch|defer|ignore|make\s(?:it|this|that)
            |do\s(?!it|that|this|an?\b))
        | \bwe\s(?:can\s|could\s|should\s|just\s)*(?:keep|leave|stick|stay)\b
        | \b(?:for\snow|for\slater|do\snothing|for\sthe\stime\sbeing
            |(?:we|i)(?:'ve|\shave)?\s(?:decided|agreed|chose|settled))\b
        | \b(?:in|as|for)\s(?:an?|its|their)\s(?:separate|own|different|later|follow[\s-]?up)\s\w
        | {_HEAD}(?:just|simply)\s(?:use|call|keep|leave|return|pass|put|store|skip|ignore|have|let)\b
        | (?:^\W*|\bi\s(?:think|like|pick|choose)\s|\bdo\s){_OPTION}.*\w{{3}}
        | {_OPTION}\s(?:is|seems|sounds|looks)\b
        | 로\s?(?:하자|가자|갑시다|합시다|할게|하겠|결정|진행|통일) | 기로\s?[했하] | 대신 | 말고\s | 나중에
        | (?:쓰|두|빼)자""",
    ),
    (
        # As often the next piece of work as a rule for it.
        "requirement",
        POSSIBLE,
        rf"""\b(?:we|it|this|that|there)\s(?:\w+\s)?(?:should|needs?|ha(?:ve|s)\sto)\s(?!(?:to\s)?{_CHORE}
            |be\s(?:fine|ok|good)|work)""",
    ),
    (
        "rejection",
        POSSIBLE,
        r"""\b(?:remove|revert|undo|delete|take\sout|get\srid|roll\sback)\b.*\b(?:again|back|you\s\w+ed)\b
        | \b(?:revert|undo)\s
        | (?:\bnot|n't)\s(?:\w+\s)?(?:feasible|useful|valid|possible|good|ideal|enough|clean|safe|right
            |correct|helpful)\b
        | ^\W*but\b.*(?:\bnot|n't)\b | \b(?:wrong|stupid|ugly|hacky?|useless|pointless|confusing|nonsense)\b
        | 되돌 | 틀렸""",
    ),
    (
        "decision",
        HINT,
        rf"""\b(?:let'?s|(?:can|could|should|shall)\swe
            |we\s(?:can|could))\s(?!(?:just\s|also\s|now\s|please\s)?{_CHORE})
        | \b(?:(?:what|enough|better|easier)\sif|if\swe\s(?:could|can|just)|(?:good|great|nice)\sidea
            |(?:how|what)\sabout|i\s(?:think|suggest|propose)|i(?:'d|\swould)\s\w+
            |the\s(?:idea|goal|point)\sis)\b
        | \b(?:is|are|'s)\s(?:fine|ok|okay|enough)\b.*\w{{3}}
        | \bwe\s(?:are(?!\s(?:getting|seeing))|use|have|don'?t|do\snot|only|never)\b
        | {_HEAD}(?:if\s[^,]+,\s(?:then\s)?\w+|make\s(?:it|them|this)|call\sit|name\sit|skip|ignore|drop
            |let\s(?!me|us))\b
        | \byou(?:'ve|'re|\shave|\sare|\skeep|\sjust)\s\w+(?:ed|ing)\b
        | \b(?:consistent\w*|same\s(?:way|as)|as\swe\sdo|like\swe\sdo)\b
        | \b(?:i|we)(?:\swant|'d\slike|\sneed)\b(?!\s(?:you\s)?to\s{_CHORE})
        | {_HEAD}(?!{_CHORE}|the\b|it\b|i\b)\w+\b.{{0,40}}\b(?:each|every|everywhere|only)\b
        | \b(?:in\sorder(?!\sto)|one\sby\sone|one\sat\sa\stime|step\sby\sstep|to\sstart\swith|at\sfirst
            |initially|eventually)\b
        | (?:하|가|보)자\W*$ | 어때 | 게\s(?:좋|낫)""",
    ),
]
_CUES = [(kind, weight, re.compile(cue, re.IGNORECASE | re.VERBOSE)) for kind, weight, cue in _TABLE]

_PROPOSAL = re.compile(
    r"""\b(?:(?:can|could|would|will)\s(?:we|you)|(?:should|shall)\swe|what\sif|how\sabout|let'?s|please
            |if\swe\scould|would\sit\sbe|i\sthink|we\s(?:could|should))\b|어때|줄래|주실""",
    re.IGNORECASE | re.VERBOSE,
)
_QUESTION = re.compile(
    rf"""^\W*(?:q:\s*)?{_FILLER}(?:why|what|how|where|which|who|is|are|was|were|does|did|has|isn'?t|doesn'?t
            |shouldn'?t
        |(?:do|don'?t|have|when\sdo)\s(?:we|you|i|they)|should\si
            |can\si)\b(?!\s(?:if\swe|about|i\s(?:want|need|mean))\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_RULES_FOLLOW = re.compile(
    r"\b(?:rules?|requirements?|constraints?|guidelines?|conventions?|preferences?|remember)\b"
    r"|규칙|조건|요구|원칙|주의",
    re.IGNORECASE,
)
_SHOUTED = re.compile(r"\b[A-Z]{3,} [A-Z]{3,}\b")
_ONE_OFF = re.compile(rf"\W*{_FILLER}(?:(?:can|could)\syou\s|let'?s\s)?{_CHORE}", re.IGNORECASE | re.VERBOSE)
_REQUEST = re.compile(
    rf"""\W*{_FILLER}(?:(?:can|could|would|will)\syou|(?:let'?s\s)?{_CHORE}|help|thanks?|hi|hello|hey|here
        |(?:add|write|make|give|change|rename|remove|delete|move|list|print|install|summari[sz]e
            |refactor)\s)""",
    re.IGNORECASE | re.VERBOSE,
)
# A finite verb or a subject pronoun, which a bare request does not have.
_STATES = re.compile(
    r"""\b(?:i|we|you|they|is|are|has|have|does|will|would|can|could|gets?|goes|means|uses|lives)\b
            |'(?:s|re|ll)\b|n't\b|(?:거든|니까|이야|입니다)\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_REPORT = re.compile(
    r"""\b(?:fail\w*|crash\w*|errors?|bugs?|broke\w*|hangs?|getting|seeing|still|don'?t\s(?:know|understand)
            |not\ssure)\b
    | (?:\bnot|n't)\swork | :$ | 실패 | 에러 | 오류""",
    re.IGNORECASE | re.VERBOSE,
)
_ERRAND = re.compile(rf"\W*{_FILLER}(?:can|could)\syou\s{_CHORE}", re.IGNORECASE | re.VERBOSE)
_MOVES_ON = re.compile(
    rf"""\W*{_FILLER}(?:let'?s\s|we\s(?:should|can|need\sto)\s)?
        (?:keep\sgoing|do\s(?:an?|another)\s\w+|{_CHORE}(?:\s(?:it|this|that|now|again))*)(?:\sas\swell
            |\sthen)?\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_TAG = re.compile(r", (?:no|right|yes|yeah|ok|okay)\?\W*$", re.IGNORECASE)
_ASIDE = re.compile(r"(?<=\w\s)\([^()]*\)")
_EMPHASIS = re.compile(r"(?<!\w)_|_(?!\w)")
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`')


def cue_of(sentence: Sentence, refusal: bool = False) -> Cue | None:
    """The strongest cue in a sentence. With `refusal`, the person stopped a call in order to say it."""
    # Quoted words are somebody else's. Blanking them keeps the offsets.
    text = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), _EMPHASIS.sub("", normal(sentence.text)))
    cues = [Cue(kind, weight, found.end()) for kind, weight, cue in _CUES if (found := cue.search(text))]
    clear = bool(cues) and cues[0].weight == CLEAR
    if (start := order_start(sentence.text)) is not None:
        return Cue(cues[0].kind if clear else "requirement", STANDING, start)
    asks = _ASIDE.sub("", text).rstrip("!.) ").endswith("?")
    proposes = _PROPOSAL.search(text) or (cues and _TAG.search(text))
    if (_QUESTION.match(text) and (asks or not clear)) or (asks and not proposes):
        return None
    cues += _cues_around(sentence, text, refusal)
    if len(text.split()) < 2 or _MOVES_ON.match(text):
        return None
    if not cues:
        is_remark = _STATES.search(text) and not (asks or _REQUEST.match(text) or _REPORT.search(text))
        return Cue("decision", REMARK) if is_remark and len(text.split()) > 3 else None
    best = max(cues, key=lambda cue: cue.weight)
    weight = best.weight + min(0.2 * (len(cues) - 1), 0.4) + 0.5 * refusal - 0.5 * asks
    if _ERRAND.match(text):
        weight -= 1
    return best._replace(weight=max(weight, HINT))


def _cues_around(sentence: Sentence, text: str, refusal: bool) -> Iterator[Cue]:
    """What the way in which it was said adds to its words."""
    lead = normal(sentence.lead)
    if _RULES_FOLLOW.search(lead):
        yield Cue("requirement", CLEAR)
    elif any(cue.search(lead) for _, _, cue in _CUES):
        yield Cue("requirement", HINT)
    if _SHOUTED.search(text):
        yield Cue("requirement", HINT)
    if refusal and not _ONE_OFF.match(text):
        yield Cue("rejection", LIKELY - 0.5)
