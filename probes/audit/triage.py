"""The audit without a model: follow each directive across the compactions, and rank what to look at."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ledger.context import Log
from ledger.errors import NotFound
from ledger.events import Event
from probes.audit.directives import Directive, InForce, typed_text
from probes.audit.document import Audit, AuditItem, CompactionAudit
from probes.audit.meanings import Meaning, Required
from probes.audit.remains import Remains, branches, stretches
from probes.audit.summary import Said, fault, inventions
from probes.language import Match, find
from probes.language.sentences import MAX_QUOTE
from probes.language.statement import CLEAR, HINT, LIKELY, POSSIBLE, STANDING

LIMIT = 10
_URGENCY = {"lost": 0, "invented": 1, "weakened": 1, "opaque": 2, "kept": 3}


class Finding(NamedTuple):
    item: AuditItem
    directives: tuple[Directive, ...] = ()
    weight: float = CLEAR


def audit_session(log: Log, meanings: Sequence[Meaning] = (), limit: int = LIMIT) -> Audit:
    """Audit every compaction of a session. Past `limit` items, one lists only what is beyond doubt."""
    audits = [audit for branch in branches(log) for audit in _follow(log, *branch, meanings, limit)]
    return Audit(compactions=sorted(audits, key=lambda audit: audit.seq))


def audit_compaction(
    log: Log, seq: int, meanings: Sequence[Meaning] = (), limit: int = LIMIT
) -> CompactionAudit:
    for branch in branches(log, seq):
        return next(_follow(log, *branch, meanings, limit))
    raise NotFound(
        f"event {seq} of session {log.session!r} is not a compaction; `turnledger snapshots` lists them"
    )


def _follow(
    log: Log, on_path: list[Event], wanted: set[int], meanings: Sequence[Meaning], limit: int
) -> Iterator[CompactionAudit]:
    in_force, said, required = (
        InForce(),
        Said(),
        Required(meanings, log.between(1, log.last) if meanings else ()),
    )
    lost_at: dict[Directive, int] = {}
    retold: set[Directive] = set()
    previous = 0
    for events, remains in stretches(log, on_path):
        for event in events:
            in_force.take(event)
            said.take(event)
            required.take(event)
        said.meet(remains)
        directives = [*(each for _, each in required.held()), *in_force.directives()]
        fates = {each: fate_of(each, remains) for each in directives}
        items = {each: item_of(each, fate, previous, lost_at.get(each)) for each, fate in fates.items()}
        findings = [
            Finding(item, (each,), each.weight)
            for each, item in items.items()
            if each in retold or _worth_listing(item, each.weight)
        ]
        retold.update(each for each, fate in fates.items() if fate.retold)
        findings = [*_joined(findings, log), *map(Finding, inventions(remains, said))]
        listed = _listed(findings, limit)
        compaction = remains.compaction
        if compaction.seq in wanted:
            yield CompactionAudit(
                session=log.session,
                seq=compaction.seq,
                time=compaction.time,
                items=[*filter(None, [fault(remains)]), *(finding.item for finding in listed)],
                omitted=len(findings) - len(listed),
            )
        # What is neither in the context nor worth listing is followed no further, which bounds the work.
        shown = {each for finding in listed for each in finding.directives}
        in_force.forget(each for each, item in items.items() if item.status != "kept" and each not in shown)
        lost_at = {
            each: item.lost_at or compaction.seq for each, item in items.items() if item.status == "lost"
        }
        previous = compaction.seq


def fate_of(directive: Directive, remains: Remains) -> Match:
    if remains.intact.intersection(directive.sources):
        return Match("kept", directive.quote, "The event itself is kept.", verbatim=True)
    match = find(directive, remains.text)
    if remains.opaque and match.status != "kept":
        return Match("opaque", None, "The summary is encrypted or erased, so nobody can tell.")
    return (
        Match("lost", None, "The summary is broken.")
        if match.status == "opaque" and fault(remains)
        else match
    )


def item_of(directive: Directive, fate: Match, previous: int, lost_at: int | None = None) -> AuditItem:
    return AuditItem(
        kind=directive.kind,
        quote=directive.quote,
        seq=directive.seq,
        status=fate.status,
        evidence=fate.evidence,
        reason=fate.reason,
        reversed=fate.reversed,
        declared=directive.declared,
        carried=directive.seq < previous,
        lost_at=lost_at if fate.status == "lost" else None,
    )


def urgency(item: AuditItem) -> tuple[bool, int, bool, bool]:
    old_news = item.lost_at is not None and not item.declared
    return item.status == "kept", _URGENCY[item.status] + old_news, not item.declared, not item.reversed


def _worth_listing(item: AuditItem, weight: float) -> bool:
    """A hint that no summary has touched on was most likely a one-off request."""
    return item.status == "kept" or weight >= (
        HINT if item.carried or item.status == "weakened" else POSSIBLE
    )


def _listed(findings: list[Finding], limit: int) -> list[Finding]:
    def worth(finding: Finding) -> float:
        """A new loss goes before what is kept, and one that was reported before goes after."""
        news = -1.5 if finding.item.lost_at else 0.5 * (finding.item.status in ("lost", "weakened"))
        return finding.weight + news + 0.2 * min(len(finding.directives) - 1, 3)

    def beyond_doubt(finding: Finding) -> bool:
        return finding.item.declared or (finding.weight >= STANDING and finding.item.lost_at is None)

    ranked = sorted(
        findings, key=lambda finding: (not beyond_doubt(finding), -worth(finding), -finding.item.seq)
    )
    # Hints only fill a short list. What is likely to be an instruction may make it twice as long.
    likely = sum(finding.weight >= LIKELY and finding.item.lost_at is None for finding in findings)
    listed = ranked[: max(limit, min(likely, 2 * limit), sum(map(beyond_doubt, findings)))]
    return sorted(listed, key=lambda finding: urgency(finding.item))


def _joined(findings: list[Finding], log: Log) -> Iterator[Finding]:
    """Sentences of one message that stand close together and share a fate make one item."""
    run: Finding | None = None
    for finding in sorted(findings, key=lambda each: (each.item.seq, each.directives[0].start or 0)):
        if run and (span := _span(run, finding)):
            text = typed_text(log.by_seq([run.item.seq])[run.item.seq])
            lead = max(run, finding, key=lambda each: each.weight)
            item = lead.item.model_copy(update={"quote": text[span]})
            run = Finding(item, (*run.directives, *finding.directives), lead.weight)
            continue
        if run:
            yield run
        run = finding
    if run:
        yield run


def _span(run: Finding, following: Finding) -> slice | None:
    first, last = run.directives[0], following.directives[0]
    if first.start is None or last.start is None or max(run.weight, following.weight) >= STANDING:
        return None
    end = max((each.start or 0) + len(each.quote) for each in (*run.directives, last))
    alike = all(
        getattr(run.item, name) == getattr(following.item, name) for name in ("seq", "status", "reversed")
    )
    return slice(first.start, end) if alike and end - first.start <= MAX_QUOTE else None
