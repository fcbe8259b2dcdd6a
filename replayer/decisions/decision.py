"""A decision: all that is compared of a reply."""

import hashlib
from dataclasses import dataclass, field

from ledger.codec import canonical
from replayer.decisions.calls import Key


@dataclass(frozen=True)
class Decision:
    """Equal decisions are one category to the statistics."""

    calls: tuple[Key, ...] = ()
    """Sorted, since their order is no part of a decision."""
    broken: frozenset[str] = frozenset()
    """Rule ids."""
    rejected: frozenset[str] = frozenset()
    """The rejected options that it takes up."""
    repeats: frozenset[Key] = frozenset()
    """The calls that do again what was already done."""
    meaning: int = 0
    """Where a judge has read the wording: which of the point's meanings it has."""
    programs: frozenset[str] = field(default=frozenset(), compare=False)
    """What its shell calls run."""

    @property
    def digest(self) -> str:
        parts = [self.calls, sorted(self.broken), sorted(self.rejected), sorted(self.repeats), self.meaning]
        return hashlib.sha256(canonical(parts).encode()).hexdigest()[:12]

    def __str__(self) -> str:
        return " + ".join(map(str, self.calls)) or "no call"
