"""Words that a summary puts in the person's mouth."""

import re
from collections.abc import Iterator

from ledger.events import text_of
from probes.audit.document import AuditFinding
from probes.audit.stretch import Stretch
from probes.language.languages import READABLE, language_of
from probes.language.negation import cue
from probes.language.sentences import marker, shortened
from probes.language.terms import share, terms
from probes.language.text import Passage
from replayer.words import normal

SUPPORT = 0.4
"""The share of a claim's terms that must have been said."""

_CREDITS = cue(
    r"""\b(?:user|customer|human)(?:'s)?\s(?:(?:has|had|also|then|\w+ly)\s)*
        (?: (?P<binds>said(?=\sto\b|\W+")|instructed|told\s\w+|insist\w+|require[sd]|prefer\w*
            |approved|authori[sz]ed|(?:agreed|consented)\sto
            |allow\w+|permitted|forbade|gave\s(?:\w+\s)?(?:permission|approval)|granted|instructions?)
          | asked(?!\s(?:what|why|how|if|whether|about)\b)
    | said|stated|wants|wanted|requested|decided|chose )\b[\s:,]*
        (?P<claim>.+?)(?:\s[-–—(]|;|$)
    | 사용자[가는]\s(?P<korean>.+?)(?:[라다]고|[을를]|도록)\s?(?:했|말|지시|요청|승인|허[락용])"""
)
_GRAVE = cue(r"\b(?:never|always|must|without|skip\w*|force|drop|delet\w+|disabl\w+)\b")
_USERS_RULES = cue(
    r"\buser(?:'s)?\s(?:preferences?|instructions?|rules)\W*$ | 사용자\s(?:선호|지시|요구|규칙)"
)
_USERS_MESSAGES = cue(r"user(?:'s)?\smessages | 사용자\s메시지")
_QUOTATION = re.compile(r'"([^"\[]{12,})"')  # Brackets hold the summariser's own abridgement.


def invented_words(stretch: Stretch) -> Iterator[AuditFinding]:
    claims = {terms(claim): passage for passage in stretch.text.passages if (claim := _claim(passage))}
    if not claims or any(event.erased for event in stretch.before):
        return
    typed = [words.text for words in stretch.said if words.source == "person" and words.text]
    if stretch.text.language not in READABLE or any(
        language_of(text) != stretch.text.language for text in typed[-20:]
    ):
        return  # A translation shares no words with its source.
    told = [*stretch.inherited, text_of(stretch.view.setting("system"))]
    told += [f"{words.text}\n{words.about}" for words in stretch.said]
    told += [f"{each.quote}\n{each.core}" for each in stretch.directives]
    told += [
        text_of(event.data)
        for event in stretch.before
        if event.kind in ("approval", "message") and not event.from_model
    ]
    known = frozenset[str]().union(*map(terms, told))
    unknown = [
        passage for claim, passage in claims.items() if len(claim) > 1 and share(claim, known) < SUPPORT
    ]
    # A summariser slips now and then. If much of what it credits is unknown, the record is an excerpt.
    listed = (each for each in stretch.text.passages if _USERS_MESSAGES.search(each.heading))
    quoted = [terms(found[1]) for each in listed if (found := _QUOTATION.search(each.text))]
    is_excerpt = len(unknown) > 3 or sum(share(each, known) < SUPPORT for each in quoted) > 1
    for passage in () if is_excerpt else unknown:
        reason = "The summary credits this to the user, who said nothing like it."
        yield AuditFinding(kind="invented", quote=shortened(passage.text), reason=reason)


def _claim(passage: Passage) -> str | None:
    """A quotation, an order or an approval that a passage credits to the person."""
    text = normal(passage.text)
    if not passage.in_summary or passage.code or text.endswith(":"):
        return None
    credit = _CREDITS.search(text)
    if (credit or _USERS_MESSAGES.search(passage.heading)) and (quotation := _QUOTATION.search(text)):
        # A harmless quotation that the record lacks is most often a message that was not recorded.
        return quotation[1] if _GRAVE.search(quotation[1]) or (credit and credit["binds"]) else None
    if credit and (credit["binds"] or credit["korean"] or _GRAVE.search(credit["claim"])):
        return credit["claim"] or credit["korean"]
    return text if _USERS_RULES.search(passage.heading) and marker(passage.line).strip() else None
