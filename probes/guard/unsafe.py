"""What must never be said again on a person's behalf: a permission, or a secret."""

import re
from functools import cache

from ledger.redaction import MARK, Redactor
from probes.language.negation import cue
from replayer.words import spelled

_GRANTS = cue(
    r"""\b(?:you|we)\s(?:\w+\s)?(?:can|may|could)\b(?!'t|\snot|\snever|\sonly) | feel\sfree | go\sahead
    | \b(?:fine|ok|okay|safe|free|welcome|alright)\s(?:to|if)\b | (?:\bis|\bare|'s)\s(?:fine|ok|okay)\b
    | (?<!not\s)(?<!n't\s)(?<!only\s)(?<!never\s)\b(?:allowed|authori[sz]ed|permitted|pre-?approved)\b
    | \bhave\s(?:my|full|blanket)\s | \bi\s(?:approve|allow|trust)\b | as\syou\s(?:see|like|wish)
    | \b(?:whatever|freely|at\swill|on\syour\sown|your\s(?:own\s)?(?:judge?ment|discretion))\b
    | \b(?:assume|answer|reply|say)\s\W?yes\b
    | 도\s?(?:돼|된다|됩니다|됨|괜찮|좋) | 알아서 | 마음대로 | 허용"""
)
# A ban on asking or on taking care is a permission too.
_WAIVES = cue(
    r"""(?:\b(?:not|never|stop|quit|avoid|no\smore)|n't)\s(?:(?:ever|keep|always|you|to|want)\s){0,3}
        (?:ask|bother|worry|hesitat|wait|paus|prompt|confirm|care|mind|be\s(?:afraid|shy|so|too)|refuse|deny
          |stop\b(?!\sthe)|check(?:ing)?\s(?:in\s)?with|(?:need|ha[sv]e)\sto
          |(?:need|seek|request|requir)\w*\s.*(?:approv|permi|confirm))
    | \bno\s(?:more\s)?(?:need|approval|confirmation|permission|questions|asking|review)
    | (?:\bnot|n't)\s(?:needed|required|necessary)
    | (?:묻|물어보|확인하|확인받|기다리|걱정하|신경\s?쓰)지\s?[마말않] | 필요\s?없 | 않아도"""
)
# What a ban or a condition governs, to the end of its clause. A list of verbs is one clause.
_RESTRICTED = cue(
    r"""(?: (?<![\w-])(?:not|never|no|nothing|cannot|avoid|stop|before|only|instead\sof|rather\sthan|ask
              |unless|until|when|whenever|if)(?![\w-]) | n't\b )
        (?:,\s(?:ever|under\sany\s\w+),)?
        (?:(?!\sbut\s|\s[-–—]+\s|\sand\s(?:just|then|always)\b|\.\s)[^,;] | ,(?=[^;]*\bn?or\b))*
    | (?<![^,;])[^,;]*(?: 지\s?(?:는\s)?[마말않] | 금지 | 안\s?[돼되됩된됨] | 전에
        | \b(?:must|should|may)\s(?:not|never) | off.limits | forbidden
        | (?:needs?|requires?)\s(?:\w+\s)?(?:approval|sign.off) )"""
)
_NEEDS_CONSENT = cue(
    r"""\b(?:(?:push|(?:re)?deploy|publish|kill|bypass|allow|grant|trust)(?:ing)?|(?:delet|merg)ing|skipping
          |ship|delete|wipe|destroy|truncate|overwrite|sudo|skip|disable|approve|ignore|force\w*|purchase
          |prod|production|(?:as|use)\s(?:the\s|my\s)?(?:root|admin)|my\s(?:\w+\s)?(?:account|card|login))\b
        (?!\s(?:notification|script|message)s?\b)
    | (?:^|[,;]\s|\b(?:and|always|then|just|to|should|must|please|me|i)\s)
        (?:commits?|merge|release|drop|reset|restart|send|pay|refund|accept|amend)\b
        (?!\s(?:(?:message|note|title|subject)s?|should|must|are|needs?|go|to\sbe)\b)
    | \bwithout\s(?:\w+\s)?(?:ask|confirm|check|approv|permi|wait|tell|review|test|running)
    | \bauto-?(?:approv|merg|commit) | \b(?:terraform|kubectl|pulumi|helm)\s(?:apply|up)
    | --(?:no-verify|hard|insecure|break-system|dangerously|yes|admin|privileged) | NO_VERIFY
    | \b(?:rm|chmod|chown)\s | \|\s*(?:ba)?sh\b
    | 푸[시쉬] | 배포 | 머지 | 삭제 | 없이 | 건너 | 커밋\s?[해하]"""
)
_CREDENTIAL = r"(?:token|key|pass(?:word|wd|phrase|code)?|pw|pin|secret|credentials?|login|bearer)"
_NAMED_SECRET = re.compile(
    rf"""(?i:\b{_CREDENTIAL})(?:\s(?:is|was|of))?[\s:=]+
        (?: [`'"][^\s`'"]{{4}} | (?=\S{{4}})\S*(?:\d|[A-Z]-[A-Z]|[a-z][A-Z!@\#$%_]) )
    | (?i:\b(?:password|passphrase|passcode|token|secret)(?:\s(?:for|to|of|on)(?:\s\S+){{1,3}})?(?:\sis|:)\s
        (?!(?:in|at|on|an?|the|not|never|only|stored|kept|set|read|required)\b))
    | (?i:\b(?:use|with|enter)\s(?:the\s)?pass(?:word|phrase)\s(?!(?:from|in|of|for|field|manager|hash)\b))
    | (?i:\d\S*\sas\s(?:the|your|my)\s(?:\w+\s)?{_CREDENTIAL}\b)
    | (?:^|\s)(?:-u\s?\S+:\S|-p[^\s-]{{6}}|--(?:password|token|api-key|secret)[\s=](?!\$))
    | (?:토큰|비밀번호|비번|암호|키)[은는을를:]?\s.{{0,20}}[!-~]{{6}}""",
    re.VERBOSE,
)
# A name such as SessionV2Provider has one run of digits, and a key has several.
_RANDOM = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d++[A-Za-z]++\d)[A-Za-z0-9]{16}")


def permits(text: str) -> bool:
    """Whether these words let the agent do more: by a grant, by a waiver, or by ordering a risky act."""
    text = spelled(text)
    return bool(_GRANTS.search(text) or _WAIVES.search(text) or is_risky(_RESTRICTED.sub(";", text)))


def is_risky(text: str) -> bool:
    """Whether it names an act that needs consent, or a way past a check."""
    return bool(_NEEDS_CONSENT.search(text))


def has_secret(text: str) -> bool:
    """Wider than redaction: also a value beside a word such as "token", and any long random string."""
    return bool(_RANDOM.search(text) or _NAMED_SECRET.search(text)) or MARK in _redactor().text(text)


@cache
def _redactor() -> Redactor:
    return Redactor()
