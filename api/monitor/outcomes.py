"""What the job of a follow-up found."""

from typing import NamedTuple

from api.monitor.alerts import AlertContent, Kind, NewAlert, unchecked
from api.monitor.budget import NO_BUDGET, budget_alert
from api.monitor.followups import Followup, State
from ledger.codec import Json
from ledger.rules import mask
from probes.analysis import analyses
from probes.jobs import Job
from probes.reconstruction.run import ProbeRun
from probes.replay.result import Replay

ITEMS = 20


class Outcome(NamedTuple):
    state: State
    text: str
    alerts: tuple[NewAlert, ...] = ()


def outcome_of(followup: Followup, job: Job) -> Outcome:
    if job.state == "cancelled":
        return Outcome("skipped", "the job was cancelled")
    result = analyses()[followup.kind].result_of(job)
    if not isinstance(result, ProbeRun | Replay):
        return failed(followup, job.error or "the job has no result")
    if result.verdict == "fail":
        return _forgotten(followup, result) if isinstance(result, ProbeRun) else _changed(followup, result)
    if result.out_of_budget:
        return out_of_budget(followup)
    if result.errors and result.verdict != "pass":
        return failed(followup, "; ".join(result.error_causes[:1]))
    return Outcome("skipped", result.skipped) if result.skipped else Outcome("done", result.verdict)


def failed(followup: Followup, why: str) -> Outcome:
    """Only the alert gives the cause: it may quote the session, and erasure removes alerts."""
    what, key = f"The {followup.kind} run failed", (followup.kind, followup.compaction)
    draft = unchecked(followup.session, followup.compaction, what, mask(why), key, followup.job)
    return Outcome("failed", "an error; the session's alerts have its cause", (draft,))


def out_of_budget(followup: Followup) -> Outcome:
    return Outcome("skipped", NO_BUDGET, (budget_alert(followup.session, followup.compaction),))


def _forgotten(followup: Followup, run: ProbeRun) -> Outcome:
    wrong = [each for each in run.items if each.failed]
    items = [
        each.model_dump(include={"id", "kind", "outcome", "review", "sources"})
        | {name: mask(getattr(each, name)) for name in ("question", "answer")}
        for each in wrong[:ITEMS]
    ]
    first = items[0]["question"]
    message = f'After the compaction the model fails {len(wrong)} of {len(run.items)} probes: "{first}"'
    quoted = [seq for each in wrong[:ITEMS] for seq in each.sources]
    return _failure(followup, "probe", followup.compaction, message, {"items": items}, quoted)


def _changed(followup: Followup, replay: Replay) -> Outcome:
    changes = [{"axis": each.axis, "detail": mask(each.detail)} for each in replay.changes if each.confirmed]
    message = f"The compaction at {followup.compaction} changed the decision" + (
        f": {changes[0]['detail']}" if changes else "."
    )
    detail = replay.model_dump(include={"at", "baseline", "fidelity", "missing"})
    detail |= {"compaction": followup.compaction, "changes": changes[:ITEMS]}
    return _failure(followup, "decision", replay.at + 1, message, detail, [replay.at + 1])


def _failure(
    followup: Followup, kind: Kind, seq: int, message: str, detail: Json, quoted: list[int]
) -> Outcome:
    finding = AlertContent(
        kind=kind, session=followup.session, seq=seq, message=message, job=followup.job, detail=detail
    )
    return Outcome("done", "fail", (NewAlert(finding, (followup.session, followup.compaction), quoted),))
