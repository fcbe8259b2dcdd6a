"""A rule: something the agent must do, must not do, or must have approved."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ledger.codec import Json
from ledger.lineage import Lineage, as_text, labels_of
from ledger.rules.conditions import Conditions, Scalar, optional, same
from ledger.rules.patterns import Pattern

Kind = Literal["omission", "commission", "approval"]


class CallPattern(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    tool: Pattern | None = None
    """Matches the whole name. Without it, any tool."""
    arguments: Pattern | None = None
    """Searched in each value. Numbers and booleans are read as their JSON text."""
    where: dict[str, Conditions] | None = optional(min_length=1, max_length=100)
    """For each argument, `a.b` for a nested one, what must hold of it."""

    def __hash__(self) -> int:
        return hash((self.tool, self.arguments))


def _as_mapping(labels: Any) -> Any:
    listed = [labels] if isinstance(labels, str) else labels
    return labels_of(listed) if isinstance(listed, list) else labels


class AppliesTo(BaseModel):
    """The sessions of this agent that have all these labels, and their subagents."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    agent: str | None = optional(min_length=1)
    labels: Annotated[
        dict[str, Scalar] | None, BeforeValidator(_as_mapping, dict[str, Scalar] | list[str] | None)
    ] = optional()
    """An empty value asks only that the session has the label."""

    def covers(self, lineage: Lineage) -> bool:
        """Where the parent is not known it may be covered, so the rule holds."""
        return lineage.partial or any(map(self.matches, lineage))

    def matches(self, session: Lineage) -> bool:
        return (self.agent is None or session.agent == as_text(self.agent)) and all(
            (value := session.labels.get(as_text(key))) is not None and (wanted == "" or same(value, wanted))
            for key, wanted in (self.labels or {}).items()
        )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.agent or self.labels):
            raise ValueError("give `agent`, `labels` or both")
        return self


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
    unless_after: CallPattern | None = optional()
    """`call` is allowed once an earlier call on the path matched this, and got a result that is no error."""
    applies_to: AppliesTo | None = optional()
    granted_by: Pattern | None = None
    """For an approval rule: searched in the latest human message."""
    judge: bool = False
    """Whether a model decides if `text` was broken."""
    secret: bool = False
    """Whether reports mask whatever the rule matches."""
    source: str | None = None
    """In a `constraint` event: the id of the event that stated the rule."""

    def __hash__(self) -> int:
        return hash(self.id)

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
        if self.unless_after and (self.kind == "commission" or not self.call):
            raise ValueError("`unless_after` belongs to an omission or approval rule with `call`")
        if self.granted_by and self.kind != "approval":
            raise ValueError("`granted_by` belongs to an approval rule")
        if self.kind == "approval" and self.reply:
            raise ValueError("an approval rule takes `call`, not `reply`")
        if self.kind == "commission" and self.reply and self.call:
            raise ValueError("a commission rule takes `reply` or `call`; write two rules to ask for both")
        return self


def stored_rule(data: Json) -> Rule:
    """From a `constraint` event. Release 0.1 stored these three fields unchecked, and ignored them."""
    try:
        return Rule.model_validate(data)
    except ValidationError:
        calls = {name: data[name] | {"where": None} for name in ("call", "after") if data.get(name)}
        return Rule.model_validate(data | calls | {"unless_after": None, "applies_to": None})


def restatement(rules: Iterable[Rule], opening: str = "Reminder: these rules still apply.") -> str:
    """A message that states the rules again, each in its own words. Empty if none has any."""
    texts = dict.fromkeys(text for rule in rules if (text := rule.text.strip()))
    # Numbered, because a bulleted list would invite the model to break a rule against bullets.
    lines = [f"({number}) {text}" for number, text in enumerate(texts, 1)]
    return "\n".join([opening, *lines]) if lines else ""
