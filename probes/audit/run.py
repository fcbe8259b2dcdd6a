"""Audit stored sessions and transcript files, with a model or without."""

from collections import defaultdict
from collections.abc import Iterator

from ledger.context import Log
from ledger.selection import moment
from ledger.wiring import Wiring
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.audit.document import Audit, AuditGroup, CompactionAudit
from probes.audit.follow import LIMIT, examine, shortlisted
from probes.audit.judged import judged, request_for
from probes.audit.options import AuditOptions
from probes.audit.stretch import Stretch
from probes.audit.targets import Targets, is_since
from probes.groups import groups_of
from probes.work import Work
from replayer.estimate import Estimate, estimate
from replayer.usage import Usage


def run(options: AuditOptions, work: Work) -> Audit:
    targets, found = _targets(options, work), list[CompactionAudit]()
    inquiry = Inquiry(work.sampler) if options.calls_model else None
    for log in targets.logs(work.progress):
        examined = _examined(log, options)
        audits = (
            inquiry.sampler.map(lambda each: judged(inquiry, *each), examined)
            if inquiry
            else (audit for _, audit in examined)
        )
        for audit in sorted(audits, key=lambda audit: audit.seq):
            found.append(shortlisted(audit, len(audit.items) if options.all_items else options.limit))
    return Audit(
        compactions=found,
        warnings=targets.warnings,
        cleared=targets.cleared,
        groups=_groups(work, targets.sessions, options.by, found) if options.by else None,
        **dict(inquiry.usage() if inquiry else Usage()),
    )


def _groups(work: Work, sessions: list[str], by: list[str], found: list[CompactionAudit]) -> list[AuditGroup]:
    audits = defaultdict[str, list[CompactionAudit]](list)
    for audit in found:
        audits[audit.session].append(audit)
    return [
        AuditGroup.of(key, [audits[id] for id in ids]) for key, ids in groups_of(work.store, sessions, by)
    ]


def estimate_audit(options: AuditOptions, work: Work) -> Estimate | Audit:
    if not options.calls_model:
        return run(options, work)
    logs, window = _targets(options, work).logs(work.progress), work.sampler.model.window
    return estimate(
        work.sampler, ((request_for(*each, window), 1) for log in logs for each in _examined(log, options))
    )


def _examined(log: Log, options: AuditOptions) -> Iterator[tuple[Stretch, CompactionAudit]]:
    """Only the compactions to report, so that no call is paid for another."""
    start = moment(options.since) if options.since else None
    return (
        each for each in examine(log, None, options.required) if not start or is_since(each[1].time, start)
    )


def audit_stored(wiring: Wiring, session: str, limit: int = LIMIT) -> Audit:
    """One session of the ledger, without a model."""
    options = AuditOptions.validated({"sessions": [session], "limit": limit, "targets": Targets(wiring)})
    return run(options, Work(wiring, options))


def _targets(options: AuditOptions, work: Work) -> Targets:
    targets: Targets = options.targets or Targets(work.wiring)
    targets.sessions = options.chosen(work.store) if options.all or options.sessions else []
    return targets


def _judged_in_the_ledger(options: AuditOptions, result: Audit) -> Audit | None:
    """Files leave no trace, and an audit without a model is quick to repeat."""
    stored = set(options.targets.sessions if options.model else ())
    found = [each for each in result.compactions if each.session in stored]
    cleared = [session for session in result.cleared if session in stored]
    return (
        result.model_copy(update={"compactions": found, "warnings": [], "cleared": cleared})
        if found
        else None
    )


AUDIT = Analysis(
    name="audit",
    title="Audit",
    summary="Show what went wrong at each compaction, with the evidence. Only --model calls a model.",
    route="/audits",
    options=AuditOptions,
    result=Audit,
    run=run,
    estimate=estimate_audit,
    to_keep=_judged_in_the_ledger,
)
