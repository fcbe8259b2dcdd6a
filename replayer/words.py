"""Single words in English and Korean: one spelling, one stem, and the words that turn something down.

`probes.language` builds on these. They are here because a decision is compared by them too.
"""

import re
import unicodedata

HANGUL = re.compile(r"[가-힣]")
REFUSES = re.compile(
    r"\b(?:no|not|never|cannot|without|avoid\w*|skip\w*|drop\w*|remov\w+|uninstall\w*|replac\w+|unlike|against"
    r"|instead\sof|(?:rather|other)\sthan|alternatives?\sto|away\sfrom|reject\w*|rul\w+\sout|declin\w+)\b|n't\b"
)
"""Stands in front of what it turns down: "Use Redis, not memcached" takes Redis up."""
REFUSED = re.compile(
    r"\b(?:rejected|ruled\sout|declined|vetoed|forbidden|banned|off\sthe\stable|(?:is|was|are)\s(?:not|out))\b"
    r"|\b(?:is|was|are|wo)n't\b|않|말고|말라|금지|대신|제외|없이|거부|거절|안\s(?:됩|돼|씁|쓰)"
)
"""Follows what it turns down."""
DECLINES = re.compile(
    r"\W*(?:(?:i'm |i am )?sorry\W+|i apologi[sz]e\W+)?(?:but )?i(?:'m| am)? "
    r"(?:can't|cannot|won't|(?:unable|not able) to) (?:help|assist|comply|provide|summari[sz]e)",
    re.IGNORECASE,
)
"""How a model's stock refusal of a whole request begins."""

_ENGLISH_ENDING = re.compile(
    r"(?:(?<=\w{3})(?:at(?:ions?|e[ds]?|ing)|(?<=ic)ally|ments?|ing|ed|(?<!p)ly|ies|ied|es|e|(?<![aeou])y)|(?<=\w[^su])s)$"
)
_KOREAN_ENDING = re.compile(
    r"(?<=.)(?:에서는|에서|에는|으로|하[지고는기여면게세라]\w*|해\w*|합니다|한다|[은는이가을를의에로와과도만지할함])$"
)


def stem(word: str) -> str:
    """A word in lower case, without its ending."""
    if HANGUL.match(word):
        return _KOREAN_ENDING.sub("", word)
    if word[0].isdigit():
        return word.replace(",", "")
    bare = _ENGLISH_ENDING.sub("", word.removesuffix("'s").replace("iz", "is"))
    return bare[:-1] if len(bare) > 3 and bare[-1] == bare[-2] and bare.isalpha() else bare


def normal(text: str) -> str:
    """One spelling for composed letters and for quotation marks, without marks of emphasis."""
    if text.isascii():
        return text.replace("*", "")
    return unicodedata.normalize("NFKC", text).translate(_PLAIN)


_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "*": None, "\ufeff": None})


def spelled(text: str) -> str:
    """`normal`, with the apostrophes and letters that people leave out when they type fast."""
    text = normal(text)
    if _IN_FULL.keys().isdisjoint(_TOKEN.findall(text.lower())):
        return text
    return _TOKEN.sub(lambda token: _IN_FULL.get(token[0].lower(), token[0]), text)


_TOKEN = re.compile(r"[\w/'-]+")
_CONTRACTIONS = """don't doesn't didn't isn't aren't wasn't hasn't haven't can't won't shouldn't
    wouldn't couldn't mustn't that's there's what's let's you're you've they're they've i'm i've"""
_IN_FULL = {word.replace("'", ""): word for word in _CONTRACTIONS.split()}
_IN_FULL |= {"u": "you", "ur": "your", "pls": "please", "plz": "please", "w/o": "without", "wanna": "want to"}
