"""Put remarks together that say the same thing in nearly the same words."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from operator import itemgetter

from probes.language.terms import EVERYDAY, terms
from probes.repeats.remarks import Remark

Meaning = frozenset[str]

CANDIDATES = 30
"""For each term, how many groups a remark is compared with. It keeps the work linear."""

_LIGHT = terms("add run check look put new first code here file directly change")
"""Words that one wording has and the next lacks."""


def grouped(remarks: Iterable[Remark]) -> list[list[Remark]]:
    """Each group is led by its most common wording, and takes only what is like that, so it cannot drift."""
    same = defaultdict[Meaning, list[Remark]](list)
    for remark in remarks:
        same[remark.meaning].append(remark)
    groups, leaders = dict[Meaning, list[Remark]](), defaultdict[str, list[Meaning]](list)
    for meaning in sorted(same, key=lambda meaning: (-len(same[meaning]), len(meaning), sorted(meaning))):
        keys = sorted(_weighty(meaning) or meaning)
        near = dict.fromkeys(leader for term in keys for leader in leaders[term])
        score, leader = max(
            ((likeness(meaning, each), each) for each in near), key=itemgetter(0), default=(0, meaning)
        )
        if not score:
            leader = meaning
            for term in keys:
                if len(leaders[term]) < CANDIDATES:
                    leaders[term].append(meaning)
        groups.setdefault(leader, []).extend(same[meaning])
    return list(groups.values())


def likeness(one: Meaning, other: Meaning) -> float:
    """Zero unless they say the same. "Don't edit the auth service" is not "don't edit the mail service"."""
    ours, theirs = _weighty(one), _weighty(other)
    shared = len(ours & theirs)
    if 2 * shared < max(len(ours), len(theirs)) or not _opposite(one).isdisjoint(other):
        return 0
    if shared == 1 and not _one_word_is_enough(one, other):
        return 0
    score = 2 * _weight(one & other) / (_weight(one) + _weight(other))
    is_swap = shared < min(len(ours), len(theirs))
    return score if score >= (0.76 if is_swap else 0.58) else 0


def _one_word_is_enough(one: Meaning, other: Meaning) -> bool:
    """Not for a shared subject ("add tests", "run tests"), but for a choice ("pnpm, not npm")."""
    if _weighty(one) == _weighty(other):
        return (one ^ other).isdisjoint(("add", "run"))
    [word] = _weighty(one & other)
    return word.lstrip("-") not in EVERYDAY and any(term[0] == "-" for term in one | other)


@lru_cache(maxsize=50_000)
def _weighty(meaning: Meaning) -> Meaning:
    return frozenset(term for term in meaning if term.lstrip("-") not in _LIGHT)


def _weight(meaning: Meaning) -> float:
    return 0.6 * len(_weighty(meaning)) + 0.4 * len(meaning)


def _opposite(meaning: Meaning) -> Meaning:
    return frozenset(term[1:] if term[0] == "-" else f"-{term}" for term in meaning)
