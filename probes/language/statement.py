"""A statement to look for in a text."""

from dataclasses import dataclass
from functools import cached_property

from probes.language.negation import banned
from probes.language.terms import terms
from replayer.words import spelled

LIKELY, CLEAR, STANDING, RECORDED = 2.0, 3.0, 4.0, 5.0
"""A wish or a choice; an order; an order that is worded to last; what an event or a file states outright."""


@dataclass(frozen=True)
class Statement:
    quote: str
    weight: float = STANDING
    """How surely it binds."""
    core: str = ""
    """What a text must say, where that is not the quote: one clause of it, or the option that it picks."""
    value: str = ""
    """Text that must survive to the letter, such as an order number."""
    refused: bool = False
    """Whether the quote names something that was turned down, without saying so itself."""

    @cached_property
    def spelled(self) -> str:
        return spelled(self.core or self.quote)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.spelled) or terms(self.quote)

    @cached_property
    def banned(self) -> frozenset[str]:
        return self.terms if self.refused else banned(self.spelled)
