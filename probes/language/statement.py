"""A statement to look for in a text."""

from dataclasses import dataclass
from functools import cached_property

from probes.language.negation import banned
from probes.language.terms import terms
from replayer.words import spelled

REMARK, HINT, POSSIBLE, LIKELY, CLEAR, STANDING = 0.5, 1.0, 1.5, 2.0, 3.0, 4.0


@dataclass(frozen=True)
class Statement:
    quote: str
    weight: float = STANDING
    """How surely it binds. The surer, the more of it a text must have."""
    core: str = ""
    """The part that a text must have, where that is less than the quote."""
    kind: str = "constraint"
    declared: bool = False
    recorded: bool = False
    """Whether it is an approval or a rejected option, whose `core` is its subject."""
    value: str = ""
    """Text that must survive to the letter, such as an order number."""

    @cached_property
    def spelled(self) -> str:
        return spelled(self.quote)

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.quote)

    @cached_property
    def banned(self) -> frozenset[str]:
        return banned(self.quote)
