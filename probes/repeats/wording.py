"""Say what kind of remark a group is, and word the line that would spare the person saying it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from probes.audit import phrases
from probes.audit.grammar import Clauses, Phrases
from probes.guard.orders import order_span
from probes.guard.unsafe import has_secret, permits
from probes.language.negation import cue
from probes.language.sentences import Sentence
from probes.language.terms import terms
from probes.repeats.remarks import ADD_TESTS, IMPATIENT, UPDATE_DOCS, Remark, meaning_of, plainly
from probes.repeats.result import Kind

SAMPLE = 25
"""A group's kind is judged by this many of its wordings."""

_ASKS = (
    r"(?:(?:can|could|would|will) (?:you|we) (?:please |also |maybe |just )*|let's |we need to |you need to )"
)
_COMMAND = Phrases(rf"""
    ^^{_ASKS}?(?:<chore>|<edit>|go\b|do\b(?! (?:we|you|i)\b))
    (?:줘|주세요|하자|해)\W*$
""")
_CHECKS_UP = Phrases(r"""
    ^^(?:did|have) (?:you|we) (?!<article>)
    ^^(?:do|don't) we (?:have|need)\b
    ^^(?:is|are) (?:there|all)\b
""")
# Work that belongs to any change, so that nobody should have to ask for it.
_UPKEEP = cue(
    r"^(?!.*\bfix).*\b(?:tests?|docs?|documentation|readme|changelog|lint\w*|format\w*|typecheck)\b|테스트|문서"
)
_UPKEEP_LINES = {
    ADD_TESTS: "Add tests for each change without being asked.",
    UPDATE_DOCS: "Update the documentation with each change without being asked.",
}
_SLASH_COMMAND = cue(r"(?:^|\s)/[a-z][\w:-]+(?![\w/.-])")
_FOR_THIS = cue(
    r"(?:\s(?:for|to|of)\s(?:this|that|it|these|those)(?:\s\w+)?|,?\s(?:please|too|again|as\swell))+\W*$"
)


def kind_of(group: Sequence[Remark]) -> Kind | None:
    """None for what is no instruction at all, such as a report that something fails."""
    kinds = Counter[Kind | None]()
    for (text, interrupts), times in Counter((each.text, each.interrupts) for each in group).most_common(
        SAMPLE
    ):
        kinds[_kind(text) or ("reminder" if interrupts else None)] += times
    if kinds["correction"] >= kinds.total() / 3:
        return "correction"
    return kinds.most_common(1)[0][0]


@lru_cache(maxsize=10_000)
def _kind(text: str) -> Kind | None:
    said = Clauses(plainly(text))
    if has_secret(text):
        return None
    if _order(text) or (IMPATIENT.search(text) and not permits(text)):
        return "correction"
    if meaning_of(text) in _UPKEEP_LINES:
        return "reminder"
    if _SLASH_COMMAND.search(text):
        return "routine"
    if said in _CHECKS_UP:
        return "routine" if permits(said.text.replace("you ", ", ")) else "reminder"
    if said in _COMMAND:
        is_upkeep = _UPKEEP.search(text) and len(terms(text)) > 1 and not permits(text)
        return "reminder" if is_upkeep else "routine"
    is_fact = len(terms(text)) > 2 and not text.endswith(("?", ":")) and said not in phrases.REPORT
    return "reminder" if is_fact else None


def best_quote(group: Sequence[Remark], kind: Kind) -> str:
    """The wording that is most like the others, among those of the group's kind."""
    times = dict(Counter(remark.text for remark in group).most_common(4 * SAMPLE))
    usual = Counter(term for text in times for term in terms(text))

    def worth(text: str) -> tuple[bool, bool, float, int]:
        typical = sum(usual[term] / len(times) - 0.4 for term in terms(text))
        is_whole = text[0].isupper() and not text.isupper()
        return _kind(text) == kind, bool(_order(text)), typical + is_whole / 10, times[text]

    return max(times, key=worth)


def line_for(quote: str, kind: Kind) -> str | None:
    """None for a routine command: written down, "commit and push" would be a standing permission."""
    if kind == "routine":
        return None
    if not _order(quote) and (line := _UPKEEP_LINES.get(meaning_of(quote))):
        return line
    text = plainly(_order(quote) or quote)
    said = Clauses(text)
    text = text[said.opening :].strip(" ,:!.")
    if said in _CHECKS_UP:
        return f"Before you finish, check: {text.rstrip('?')}?"
    text = re.sub(rf"(?i)^{_ASKS}", "", text).rstrip("?")
    if said in _COMMAND and not _order(quote) and not said.korean:
        text = f"{_FOR_THIS.sub('', text)} without being asked"
    return re.sub(r"^[a-z](?=[a-z']* )", lambda letter: letter[0].upper(), text) + "."


@lru_cache(maxsize=10_000)
def _order(text: str) -> str:
    text = plainly(text).strip(" ,:")
    span = order_span(Sentence(text, 0))
    return text[slice(*span)] if span else ""
