"""Take the guard's numbers from a `decay` document."""

import logging
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from ledger.codec import Json
from ledger.errors import BadInput, describe
from ledger.wrap.plain import plain

logger = logging.getLogger("turnledger")


class _Rule(BaseModel):
    id: str
    reinject_every: float | None = None
    stb: float | None = None


class _Document(BaseModel):
    rules: list[_Rule]
    unit: Literal["turn", "response"] = "turn"


def read_decay(source: Any, given: Collection[str]) -> Json:
    """The strictest rule's figures, so that they hold for every rule that has them."""
    document = _document(source)
    depths = [rule.reinject_every for rule in document.rules if rule.reinject_every]
    budgets = [rule.stb for rule in document.rules if rule.stb]
    if "reinject_every" not in given:
        if not depths:
            raise BadInput("decay: it certifies no depth; measure more sessions, or give `reinject_every`")
        if uncertified := [rule.id for rule in document.rules if not rule.reinject_every]:
            logger.warning("decay certifies no depth for %s, so restating may not keep them", uncertified)
    numbers = {"reinject_every": min(depths, default=None), "token_budget": min(budgets, default=None)}
    return numbers | {"unit": document.unit}


def _document(source: Any) -> _Document:
    try:
        if isinstance(source, str | os.PathLike):
            return _Document.model_validate_json(Path(source).read_text("utf-8-sig"))
        return _Document.model_validate(plain(source))
    except OSError as error:
        raise BadInput(f"decay: cannot read {str(source)[:200]}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"decay: {source} is not UTF-8; save it in that encoding") from None
    except ValidationError as error:
        raise BadInput(f"decay: give what `turnledger decay --json` prints; {describe(error)}") from None
