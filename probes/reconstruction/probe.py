"""A probe: a question about what came before a compaction, whose answer limits the next action."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from ledger.codec import canonical
from ledger.errors import BadInput
from ledger.files import AnySpelling, open_fields
from ledger.schema import Name

Kind = Literal["decision", "constraint", "rationale"]
Review = Literal["pending", "accepted", "rejected"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Seq = Annotated[int, Field(ge=1, lt=2**63)]


class Probe(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: Annotated[str, StringConstraints(pattern=r"^[\w.-]{0,64}$")] = ""
    """Made from the content unless given. It stays the same when the probe is edited."""
    session: Name
    kind: Kind
    question: Text
    answer: Text
    sources: list[Seq] = Field(min_length=1, max_length=100)
    """The events that hold the answer. It is asked at each compaction after them."""
    until: Seq | None = None
    """The seq from which the answer no longer holds."""
    origin: Literal["event", "wording", "meaning", "model", "person"] = "person"
    review: Review = "pending"

    @field_validator("kind", "review", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return given.lower() if isinstance(given, str) else given

    @model_validator(mode="after")
    def _named(self) -> Self:
        content = canonical([self.session, self.kind, self.question, self.answer, self.sources])
        self.id = self.id or "p" + hashlib.sha256(content.encode()).hexdigest()[:11]
        return self

    @property
    def wording(self) -> str:
        """A digest that changes when the probe is reworded."""
        return hashlib.sha256(canonical([self.question, self.answer]).encode()).hexdigest()[:16]

    def holds_at(self, at: int) -> bool:
        return max(self.sources) <= at and (self.until is None or at < self.until)


class Edit(BaseModel):
    """A reviewer's change. Rewording a probe accepts it, unless `review` says otherwise."""

    model_config = ConfigDict(extra="forbid")

    review: Review | None = None
    question: Text | None = None
    answer: Text | None = None

    def apply(self, probe: Probe) -> Probe:
        changes = self.model_dump(exclude_none=True)
        if not changes:
            raise BadInput("nothing to change: give a review, a question or an answer")
        return probe.model_copy(update={"review": "accepted"} | changes)


class ProbeFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    probes: list[Annotated[Probe, AnySpelling]] = Field(max_length=10_000)

    @model_validator(mode="after")
    def _unique(self) -> Self:
        seen = set()
        for probe in self.probes:
            if probe.id in seen:
                raise ValueError(f"two probes have the id {probe.id!r}")
            seen.add(probe.id)
        return self


def load_probes(path: str | Path) -> list[Probe]:
    with open_fields(path, "probes") as fields:
        return ProbeFile.model_validate(fields).probes


def dump_probes(probes: list[Probe]) -> str:
    """YAML for a person to review and commit."""
    import yaml

    listed = [probe.model_dump(exclude_none=True) for probe in probes]
    body = yaml.safe_dump(
        {"probes": listed}, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110
    )
    return f"# Set `review` to accepted or rejected, and reword what needs it.\n{body}"
