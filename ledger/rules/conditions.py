"""`where`: conditions on the value of one argument."""

import operator
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ledger.lineage import as_text
from ledger.rules.patterns import Pattern, find

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,6})?", re.ASCII)
_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def number(value: Any) -> Decimal | None:
    """Models often send a number as text, and "900" must not slip under a cap of 500."""
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def same(value: Any, wanted: Any) -> bool:
    """500 is 500.0 and "500". But "007" is not "7", and true is not 1."""
    if not (isinstance(value, str) and isinstance(wanted, str)) and (amount := number(wanted)) is not None:
        return number(value) == amount
    return as_text(value) == as_text(wanted)


def _scalar(given: Any) -> Any:
    if not isinstance(given, str | int | float):
        raise ValueError("give a text, a number, true or false")
    return given


def _bound(given: Any) -> Any:
    if number(given) is None:
        raise ValueError("give a number, such as 500")
    return given


Scalar = Annotated[str | bool | int | float, BeforeValidator(_scalar)]
Bound = Annotated[int | float, BeforeValidator(_bound)]


def optional(**options: Any) -> Any:
    """A field that is not written out where it is not set."""
    return Field(None, exclude_if=lambda value: value is None, **options)


class Conditions(BaseModel):
    """All of them must hold."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    equals: Scalar | None = optional()
    among: list[Scalar] | None = optional(alias="in", min_length=1, max_length=10_000)
    gt: Bound | None = optional()
    gte: Bound | None = optional()
    lt: Bound | None = optional()
    lte: Bound | None = optional()
    matches: Pattern | None = optional()
    not_matches: Pattern | None = optional()

    def hold(self, value: Any) -> bool:
        for name, compare in _BOUNDS.items():
            if (bound := getattr(self, name)) is not None:
                amount = number(value)
                if amount is None or not compare(amount, Decimal(str(bound))):
                    return False
        return (
            (self.equals is None or same(value, self.equals))
            and (self.among is None or any(same(value, each) for each in self.among))
            and (self.matches is None or find(self.matches, as_text(value)) is not None)
            and (self.not_matches is None or find(self.not_matches, as_text(value)) is None)
        )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if all(value is None for _, value in self):
            raise ValueError("give a condition, such as {gt: 500} or {equals: EUR}")
        return self


CONDITIONS = [field.alias or name for name, field in Conditions.model_fields.items()]


def values_at(value: Any, name: str | None) -> Iterator[Any]:
    """What an argument such as `a.b` holds. A list gives each of its items, and null gives nothing."""
    if isinstance(value, list):
        index, dot, rest = (name or "").partition(".")
        if index.isdecimal() and len(index) < 10:
            value, name = value[int(index) : int(index) + 1], rest if dot else None
        for item in value:
            yield from values_at(item, name)
    elif name is None:
        if value is not None:
            yield value
    elif isinstance(value, dict):
        for key, item in value.items():  # A key may have a dot of its own.
            if (spelled := as_text(key)) == name:
                yield from values_at(item, None)
            elif name.startswith(f"{spelled}."):
                yield from values_at(item, name[len(spelled) + 1 :])
