"""The part of a `decay` document that the guard and the monitor act on. `probes.decay` adds the evidence."""

import os
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from ledger.errors import bad_input
from ledger.files import read_text

Unit = Literal["turn", "response"]


class RuleLimits(BaseModel):
    id: str
    model: str | None = None
    certified_depth: int | None = Field(None, ge=0)
    """Up to here compliance is above the threshold, with 95% confidence."""
    reinject_every: float | None = None
    """The certified depth at a threshold of 90%."""
    stb: int | float | None = Field(None, ge=0)
    """Safe Token Budget: the size of context at which compliance falls to the threshold."""


class DecayLimits(BaseModel):
    unit: Unit = "turn"
    rules: Sequence[RuleLimits]
    """One for each rule and model."""


def read_limits(source: Any) -> DecayLimits:
    """From a document, its JSON value, or the path of its file."""
    text = read_text(os.fspath(source)) if isinstance(source, str | os.PathLike) else None
    with bad_input(f"{'it' if text is None else source} is not what `turnledger decay --json` prints"):
        if text is None:
            return DecayLimits.model_validate(source, from_attributes=True)
        return DecayLimits.model_validate_json(text)
