"""The parts of a document that hold a group's totals. They load no SQL, since the hook reads an audit."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from probes.rates import Count, Interval, clustered_wilson, wilson

FEW_SESSIONS = 50
"""Fewer cannot show how alike a session's responses are, so each then counts as one observation."""
EXAMPLES = 3


class Group(BaseModel):
    key: dict[str, str | None]
    """A value for each name in `by`. Null where the sessions have none."""
    sessions: int

    @property
    def name(self) -> str:
        return " ".join(f"{name}={'(none)' if value is None else value}" for name, value in self.key.items())


class Example(BaseModel):
    session: str
    seq: int


def interval_over(sessions: Sequence[Count]) -> Interval:
    """95%, for the rate of all of them together."""
    if len(sessions) >= FEW_SESSIONS:
        return clustered_wilson(sessions)
    count, n = map(sum, zip(*sessions, strict=True))
    return wilson(len(sessions) * count / n, len(sessions))


def groups_field() -> Any:
    """A document has it only where `by` was given."""
    return Field(None, exclude_if=lambda groups: groups is None)
