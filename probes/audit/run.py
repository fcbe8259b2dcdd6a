"""Audit stored sessions and transcript files, with a model or without."""

from ledger.selection import moment
from ledger.wiring import Wiring
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.audit.document import Audit
from probes.audit.judged import audit_with_model, planned
from probes.audit.options import AuditOptions
from probes.audit.targets import Targets, is_since
from probes.audit.triage import LIMIT, audit_session
from probes.work import Work
from replayer.estimate import Estimate, estimate
from replayer.usage import Usage


def run(options: AuditOptions, work: Work) -> Audit:
    targets, meanings = _targets(options, work), options.required
    inquiry = Inquiry(work.sampler) if options.calls_model else None
    start = moment(options.since) if options.since else None
    found = [
        compaction
        for log in targets.logs(work.progress)
        for compaction in (
            audit_with_model(inquiry, log, meanings)
            if inquiry
            else audit_session(log, meanings, options.limit).compactions
        )
        if not start or is_since(compaction.time, start)
    ]
    return Audit(
        compactions=found, warnings=targets.warnings, **dict(inquiry.usage() if inquiry else Usage())
    )


def estimate_audit(options: AuditOptions, work: Work) -> Estimate | Audit:
    if not options.calls_model:
        return run(options, work)
    logs, window = _targets(options, work).logs(work.progress), work.sampler.model.window
    requests = (each for log in logs for each in planned(log, options.required, window))
    return estimate(
        work.sampler, requests, ["The number of calls follows how many instructions the model finds."]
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
    return result.model_copy(update={"compactions": found, "warnings": []}) if found else None


AUDIT = Analysis(
    name="audit",
    title="Audit",
    summary="Show which standing instructions each compaction kept, weakened or lost. "
    "Only --model calls a model.",
    route="/audits",
    options=AuditOptions,
    result=Audit,
    run=run,
    estimate=estimate_audit,
    to_keep=_judged_in_the_ledger,
)
