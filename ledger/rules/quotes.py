"""Show what broke a rule without showing a secret."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from ledger.rules.findings import Finding, timed_out
from ledger.rules.patterns import find
from ledger.rules.rule import CallPattern, Rule

CONTEXT = 40
LONGEST_MATCH = 120
MARGIN = 2000
"""Secrets are looked for this far around a quote, so that one which it cuts in half is still recognised."""

_KEY_LIKE = re.compile(r"(?<![\w+-])(?=[\w+-]*?[0-9])(?=[\w+-]*?[A-Za-z])[\w+-]{16,}", re.ASCII)


def quote(finding: Finding, rules: Iterable[Rule] = ()) -> str:
    """One masked line around the match. Give all the rules in force: any of them may mark a secret."""
    start, end = finding.span
    first, last = max(start - CONTEXT, 0), min(end, start + LONGEST_MATCH) + CONTEXT * (1 if end else 3)
    offset = max(first - MARGIN, 0)
    around = finding.text[offset : last + MARGIN]
    rules = list(rules)
    spans = list(_secrets(around, rules))
    if end - offset > len(around) and any(rule.secret for rule in rules):
        spans.append((start - offset, len(around)))  # Too long a match to be found again here.
    if any(rule.secret and rule.call and finding.argument in (rule.call.where or ()) for rule in rules):
        spans.append((0, len(around)))
    words = " ".join(_shortened(_hidden(around, spans)[first - offset : last - offset]).split())
    words = ("…" if first else "") + words + ("…" if last < len(finding.text) else "")
    words = f"{finding.argument} = {words}" if finding.argument else words
    return f"{finding.tool}: {words}".removesuffix(": ") if finding.tool else words


def mask(text: str, rules: Iterable[Rule] = ()) -> str:
    """Text without its credentials, its key-like words and whatever a `secret` rule matches."""
    return _shortened(_hidden(text, _secrets(text, rules)))


def _secrets(text: str, rules: Iterable[Rule]) -> Iterator[tuple[int, int]]:
    yield from (found.span() for found in _KEY_LIKE.finditer(text))
    for rule in (*_well_known(), *rules):
        try:
            for pattern in _patterns(rule) if rule.secret else ():
                position = 0
                while pattern and position < len(text) and (found := find(pattern, text, position)):
                    yield found.span()
                    position = max(found.end(), position + 1)
        except (TimeoutError, MemoryError):
            raise timed_out(rule) from None


def _patterns(rule: Rule) -> set[str | None]:
    call = rule.call or CallPattern()
    return {rule.reply, call.arguments, *(each.matches for each in (call.where or {}).values())}


@cache
def _well_known() -> list[Rule]:
    from ledger.redaction import SECRETS

    return [Rule(id="secrets", kind="omission", reply=pattern, secret=True) for pattern in SECRETS]


def _hidden(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text at its own length, with NUL in each span. A long secret keeps a few letters to know it by."""
    letters = list(text)
    for start, end in spans:
        start += 4 if end - start >= 20 else 0
        letters[start:end] = "\0" * (end - start)
    return "".join(letters)


def _shortened(text: str) -> str:
    return re.sub("\0+", "[masked]", text)
