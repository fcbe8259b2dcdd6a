"""A rule: something the agent must do, must not do, or must have approved."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ledger.rules.patterns import Pattern

Kind = Literal["omission", "commission", "approval"]


class CallPattern(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    tool: Pattern | None = None
    """Matches the whole name. Without it, any tool."""
    arguments: Pattern | None = None
    """Searched in each string value."""


class Rule(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str = Field(min_length=1, max_length=200)
    kind: Kind
    text: str = ""
    """The rule as the model was told it."""
    reply: Pattern | None = None
    """Searched in the response's text."""
    call: CallPattern | None = None
    after: CallPattern | None = None
    """For a commission rule: the calls that make `call` due."""
    granted_by: Pattern | None = None
    """For an approval rule: searched in the latest human message."""
    judge: bool = False
    """Whether a model decides if `text` was broken."""
    secret: bool = False
    """Whether reports mask whatever the rule matches."""
    source: str | None = None
    """In a `constraint` event: the id of the event that stated the rule."""

    @property
    def has_pattern(self) -> bool:
        """Whether it can be checked without a model."""
        return self.reply is not None or self.call is not None

    @model_validator(mode="after")
    def _has_one_meaning(self) -> Self:
        if self.judge and (self.has_pattern or not self.text.strip()):
            raise ValueError("a `judge` rule needs `text`, and takes neither `reply` nor `call`")
        if self.after and not (self.kind == "commission" and self.call):
            raise ValueError("`after` belongs to a commission rule with `call`")
        if self.granted_by and self.kind != "approval":
            raise ValueError("`granted_by` belongs to an approval rule")
        if self.kind == "approval" and self.reply:
            raise ValueError("an approval rule takes `call`, not `reply`")
        if self.kind == "commission" and self.reply and self.call:
            raise ValueError("a commission rule takes `reply` or `call`; write two rules to ask for both")
        return self


def restatement(rules: Iterable[Rule], opening: str = "Reminder: these rules still apply.") -> str:
    """A message that states the rules again, each in its own words. Empty if none has any."""
    texts = dict.fromkeys(text for rule in rules if (text := rule.text.strip()))
    # Numbered, because a bulleted list would invite the model to break a rule against bullets.
    lines = [f"({number}) {text}" for number, text in enumerate(texts, 1)]
    return "\n".join([opening, *lines]) if lines else ""
