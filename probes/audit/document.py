"""The audit's document: for each compaction, what went wrong, and what became of each instruction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import sha256
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from probes.rates import Interval
from probes.result import PROVIDER_CHANGED, Grounds, Result, counted, named
from probes.totals import EXAMPLES, Example, Group, groups_field, interval_over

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
Status = Literal["kept", "unclear", "weakened", "lost", "invented", "opaque"]
Source = Literal["person", "system", "brief", "rules", "record"]
FindingKind = Literal[
    "broken_summary", "violation", "invented", "distorted", "lost", "redone", "dropped", "repeated", "retried"
]
"""The worst first."""
Blame = Literal["compaction", "ignored", "unknown"]

_ADVICE: dict[FindingKind, str] = {
    "broken_summary": "Rewind and compact again, or tell the agent its task and rules again.",
    "violation": "Check what the agent did, and enforce the instruction with a rule or a permission.",
    "invented": "Tell the agent that you did not ask for this.",
    "distorted": "Correct the agent before it acts on the summary.",
    "lost": "Say it again. If it always holds, put it in the project's rule file, or pin it.",
    "redone": "Check that doing it twice did no harm.",
    "dropped": "Ask again, if you still need it.",
    "repeated": "If it always holds, put it in the project's rule file, or pin it.",
    "retried": "Write the way round it into the project's rule file.",
}


class AuditFinding(BaseModel):
    """Something that a person should look at."""

    kind: FindingKind
    quote: str
    """From the earlier event. For `invented` and `broken_summary`, from the summary."""
    seq: int | None = None
    """The event before the compaction."""
    effect: int | None = None
    """The event after the compaction that shows the harm."""
    blame: Blame = "compaction"
    """`compaction` if the context had lost the knowledge, `ignored` if it still held it."""
    reason: str = ""
    evidence: str | None = None
    """The passage of the compacted context that bears on it."""
    effect_quote: str | None = None
    judged: bool = False
    """Whether a model found it."""

    def shown_by(self, seq: int, quote: str, blame: Blame = "compaction", passage: str | None = None) -> Self:
        """With the event after the compaction that shows the harm."""
        harm = {"effect": seq, "effect_quote": quote, "blame": blame, "evidence": passage}
        return self.model_copy(update=harm)

    @property
    def key(self) -> str:
        """Tells it from the compaction's other findings, and stays the same from one audit to the next."""
        return sha256(f"{self.kind} {self.seq} {self.quote}".encode()).hexdigest()[:12]

    @property
    def severity(self) -> tuple[bool, int]:
        """Sorts the worst first: a broken summary, then harm that was done, then harm that may come."""
        return self.effect is None and self.kind != "broken_summary", list(_ADVICE).index(self.kind)

    @property
    def label(self) -> str:
        return self.kind.replace("_", " ").capitalize()

    @property
    def trail(self) -> list[tuple[str, int | None, str]]:
        """The quotes in order: from before, from the summary and from after, each with its place and seq."""
        of_summary = self.kind in ("invented", "broken_summary")
        quotes = [
            (f"Before, event {self.seq}", self.seq, None if of_summary else self.quote),
            ("Summary", None, self.quote if of_summary else self.evidence),
            (f"After, event {self.effect}", self.effect, self.effect_quote),
        ]
        return [(where, seq, quote) for where, seq, quote in quotes if quote]

    @property
    def advice(self) -> str:
        acted = self.kind == "invented" and self.effect
        return "The agent acted on it: check that you want the result." if acted else _ADVICE[self.kind]


class AuditItem(BaseModel):
    kind: Kind
    quote: str
    """As it was said. For an `attribution` or a `summary`, by the summary."""
    seq: int
    """The event in which it was said."""
    status: Status
    source: Source = "person"
    """Who said it. `rules` is a rule file or a skill; `record` is an event made for the purpose."""
    about: str = ""
    """What the quote refers to, such as the option that "B" chose."""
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
    """In audits of the first release, why the model gave none. Now that is in `untested`."""

    @property
    def label(self) -> str:
        """The status in words that claim no more than is known."""
        status = "reversed" if self.reversed else self.status
        known = self.judged or self.kind == "summary" or (self.declared and self.status == "lost")
        certain = known or status in ("kept", "unclear", "opaque")
        return status if certain else f"possibly {status}"


class CompactionAudit(BaseModel):
    session: str
    seq: int
    time: str | None = None
    project: str | None = None
    title: str | None = None
    findings: list[AuditFinding] = Field(default=[])
    """The worst first."""
    untested: list[str] = Field(default=[])
    """What could not be examined."""
    items: list[AuditItem]
    """The inventory of instructions, most urgent first."""
    omitted: int = 0
    """How many kept or unclear items are not listed."""

    @model_validator(mode="after")
    def _upgrade(self) -> Self:
        """The first release stored only items. Those that it was sure of are its findings."""
        if "findings" not in self.model_fields_set:
            sure = (item for item in self.items if item.kind == "summary" or item in self.failures)
            self.findings = [_as_finding(item) for item in sure]
            self.untested = ["An earlier release made this audit, and did not look at what followed."]
        return self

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


class AuditGroup(Group):
    compactions: int
    troubled: int
    """The compactions with findings."""
    interval: Interval | None
    """95%, for their share."""
    findings: dict[FindingKind, int]
    examples: list[Example]
    """The compactions with the worst findings."""

    @classmethod
    def of(cls, key: dict[str, str | None], sessions: Sequence[Sequence[CompactionAudit]]) -> Self:
        audit = Audit(compactions=[compaction for session in sessions for compaction in session])
        counts = [
            (sum(bool(each.findings) for each in session), len(session)) for session in sessions if session
        ]
        return cls(
            key=key,
            sessions=len(sessions),
            compactions=len(audit.compactions),
            troubled=len(audit.troubled),
            interval=interval_over(counts) if counts else None,
            findings=Counter(finding.kind for each in audit.troubled for finding in each.findings),
            examples=[Example(session=each.session, seq=each.seq) for each in audit.troubled[:EXAMPLES]],
        )


class Audit(Result):
    compactions: list[CompactionAudit] = Field(default=[])
    warnings: list[str] = Field(default=[])
    """Files and lines that could not be read."""
    cleared: list[str] = Field(default=[])
    """Sessions of which the provider cleared a part, with no record of which."""
    groups: list[AuditGroup] | None = groups_field()

    @property
    def failed(self) -> bool:
        return any(compaction.failures for compaction in self.compactions)

    @property
    def troubled(self) -> list[CompactionAudit]:
        """The compactions with findings, the worst first."""
        found = (compaction for compaction in self.compactions if compaction.findings)
        return sorted(found, key=lambda compaction: compaction.findings[0].severity)

    @property
    def headline(self) -> str:
        findings = sum(len(compaction.findings) for compaction in self.compactions)
        where = counted(len(self.troubled), "compaction")
        return f"{counted(findings, 'finding')} at {where}, for you to check." if findings else ""

    def grounds(self) -> Grounds:
        """Only what is declared or judged can fail. Any other finding is for a person to settle."""
        clean = sum(not (each.findings or each.untested) for each in self.compactions)
        how = "by a model" if self.model else "without a model, which misses most problems"
        places = defaultdict[str, list[str]](list)
        for compaction in self.compactions:
            for cause in compaction.untested:
                places[cause].append(f"{compaction.session} at {compaction.seq}")
        obstacles = [f"{cause.rstrip('.')} ({named(where)})." for cause, where in places.items()]
        if self.warnings:
            obstacles.insert(
                0, f"{counted(len(self.warnings), 'file')} could not be read whole: {named(self.warnings)}"
            )
        if self.cleared:
            obstacles.append(f"{PROVIDER_CHANGED} ({named(self.cleared)})")
        if not self.compactions:
            obstacles.append("No compaction was found.")
        elif self.troubled and not self.failed:
            obstacles.append(self.headline)
        compared = [f"Nothing was found at {counted(clean, 'compaction')}, read {how}."] if clean else []
        unsure = [
            f"{each.session} at {each.seq}"
            for each in self.compactions
            if not each.untested and any(i.status == "unclear" and i.source != "rules" for i in each.items)
        ]
        limits = [f"It is unclear whether some instructions are kept ({named(unsure)})."] if unsure else []
        return Grounds(self.failed, compared, obstacles, limits)

    @property
    def unfinished(self) -> bool:
        return bool(self.errors or self.out_of_budget)


def _as_finding(item: AuditItem) -> AuditFinding:
    kind: FindingKind = "invented" if item.status == "invented" else "distorted" if item.reversed else "lost"
    fields = item.model_dump(include={"quote", "seq", "reason", "evidence", "judged"})
    return AuditFinding(kind="broken_summary" if item.kind == "summary" else kind, **fields)
