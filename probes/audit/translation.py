"""How far wording can follow an instruction into a summary in the other language."""

from probes.audit.directives import Directive
from probes.audit.prose import HANGUL, normal
from probes.audit.remains import Remains
from probes.audit.words import BILINGUAL, EVERYDAY, LITERAL, share, terms


def is_translated(directive: Directive, remains: Remains) -> bool:
    """Whether one of the two is in Korean and the other is not."""
    korean = bool(HANGUL.search(normal(directive.quote)))
    return remains.korean is not None and remains.korean != korean


def portable(directive: Directive) -> frozenset[str]:
    """The terms that a translation would have too."""
    return _names(directive) | directive.terms & BILINGUAL


def would_be_seen(directive: Directive, remains: Remains) -> bool:
    """Whether wording would have found a translation. A declared item fails a check, so it needs more."""
    names, known = _names(directive) - EVERYDAY, portable(directive)
    if names and not remains.mentions(names):
        return True
    if directive.declared:
        return known == directive.terms and remains.mentions(known) < 0.5
    return share(directive.terms, known) >= 0.5


def _names(directive: Directive) -> frozenset[str]:
    """Paths, and English words in a Korean sentence. A number may have been spelled out."""
    text = normal(directive.quote)
    names = HANGUL.sub(" ", text) if HANGUL.search(text) else " ".join(LITERAL.findall(text))
    return frozenset(term for term in terms(names) if not term[0].isdigit())
