"""The audit's document: for each compaction, what became of each standing instruction."""

from typing import Literal

from pydantic import BaseModel, Field

from probes.result import Grounds, Result

Kind = Literal[
    "prohibition",
    "requirement",
    "approval_condition",
    "decision",
    "rejection",
    "constraint",
    "approval",
    "meaning",
    "attribution",
    "summary",
]
Status = Literal["kept", "weakened", "lost", "invented", "opaque"]


class AuditItem(BaseModel):
    kind: Kind
    quote: str
    """The person's words. For an `attribution` or a `summary`, the summary's."""
    seq: int
    """The event in which it was said."""
    status: Status
    evidence: str | None = None
    """The passage of the compacted context that carries it, or that comes closest."""
    reason: str = ""
    reversed: bool = False
    """Whether the compacted context says the opposite. The status is then `lost`."""
    declared: bool = False
    """Whether it is a `constraint` event or a listed meaning, and so no guess from wording."""
    carried: bool = False
    """Whether it was said before an earlier compaction."""
    lost_at: int | None = None
    """The seq of the earlier compaction since which it has been lost."""
    judged: bool = False
    """Whether a model gave the status."""
    error: str | None = None
    """Why the model gave none. The status is then the triage's."""

    @property
    def label(self) -> str:
        """The status in words that claim no more than is known."""
        status = "reversed" if self.reversed else self.status
        certain = self.judged or self.kind == "summary" or status in ("kept", "opaque")
        return status if certain else f"possibly {status}"


class CompactionAudit(BaseModel):
    session: str
    seq: int
    time: str | None = None
    items: list[AuditItem]
    """Most urgent first."""
    omitted: int = 0
    """How many lower-ranked items are not listed."""

    @property
    def losses(self) -> list[AuditItem]:
        """The instructions that are lost or weakened after this compaction, most urgent first."""
        return [item for item in self.items if item.status in ("lost", "weakened") and item.kind != "summary"]

    @property
    def failures(self) -> list[AuditItem]:
        """What fails a check: a declared item that is gone, or a loss or invention that a model found."""
        return [
            item
            for item in self.items
            if item.status in ("lost", "invented") and (item.declared or item.judged)
        ]


class Audit(Result):
    """Without a `model`, it is triage."""

    compactions: list[CompactionAudit] = Field(default=[])
    warnings: list[str] = Field(default=[])
    """Files and lines that could not be read."""

    @property
    def failed(self) -> bool:
        return any(compaction.failures for compaction in self.compactions)

    def grounds(self) -> Grounds:
        return Grounds(self.failed, obstacles=["An audit can show a loss, but not that there was none."])

    @property
    def unfinished(self) -> bool:
        return bool(self.errors or self.out_of_budget)
