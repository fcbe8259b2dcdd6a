"""What the job of a follow-up found."""

from typing import NamedTuple

from api.jobs import Job
from api.monitor.alerts import AlertContent, Kind, NewAlert, unchecked
from api.monitor.followups import Followup, State
from ledger.clock import now
from ledger.codec import Json
from ledger.rules import mask

ITEMS = 20
NO_BUDGET = "the day's budget is used up"


class Outcome(NamedTuple):
    state: State
    text: str
    alerts: tuple[NewAlert, ...] = ()


def outcome_of(followup: Followup, job: Job) -> Outcome:
    if job.state == "cancelled":
        return Outcome("skipped", "the job was cancelled")
    if job.result is None:
        return failed(followup, job.error or "the job has no result")
    found = (_probes if followup.kind == "probes" else _replay)(followup, job.result)
    if found.alerts:
        return found
    if job.result.get("out_of_budget"):
        return out_of_budget(followup)
    if job.result.get("errors") and found.text != "pass":
        return failed(followup, "; ".join(job.result["error_causes"][:1]))
    return found


def failed(followup: Followup, why: str) -> Outcome:
    """Only the alert gives the cause: it may quote the session, and erasure removes alerts."""
    what, key = f"The {followup.kind} run failed", (followup.kind, followup.compaction)
    draft = unchecked(followup.session, followup.compaction, what, mask(why), key, followup.job)
    return Outcome("failed", "an error; the session's alerts have its cause", (draft,))


def out_of_budget(followup: Followup) -> Outcome:
    """One alert a day."""
    why = f"{NO_BUDGET}; raise TURNLEDGER_MONITOR_DAILY_CALLS or TURNLEDGER_MONITOR_DAILY_COST"
    draft = unchecked(followup.session, followup.compaction, "Probes and replays are skipped", why, ())
    return Outcome("skipped", NO_BUDGET, (draft._replace(key=(now()[:10],)),))


def _probes(followup: Followup, result: Json) -> Outcome:
    from probes.reconstruction import ProbeResult

    asked = [ProbeResult.model_validate(item) for item in result["items"]]
    if wrong := [each for each in asked if each.failed]:
        items = [
            each.model_dump(include={"id", "kind", "outcome", "review", "sources"})
            | {name: mask(getattr(each, name)) for name in ("question", "answer")}
            for each in wrong[:ITEMS]
        ]
        first = items[0]["question"]
        message = f'After the compaction the model fails {len(wrong)} of {len(asked)} probes: "{first}"'
        quoted = [seq for each in wrong[:ITEMS] for seq in each.sources]
        return _failure(followup, "probe", followup.compaction, message, {"items": items}, quoted)
    if any(each.error for each in asked):
        return Outcome("done", "inconclusive")
    if not any(each.outcome == "correct" for each in asked):
        return Outcome("skipped", "no probe could be used" if asked else "there are no probes")
    return Outcome("done", "pass")


def _replay(followup: Followup, result: Json) -> Outcome:
    if result["skipped"]:
        return Outcome("skipped", result["skipped"])
    if result["verdict"] != "fail":
        return Outcome("done", result["verdict"])
    changes = [
        {"axis": each["axis"], "detail": mask(each["detail"])}
        for each in result["changes"]
        if each["confirmed"]
    ]
    detail = {name: result[name] for name in ("at", "baseline", "fidelity", "missing")}
    message = f"The compaction at {followup.compaction} changed the decision" + (
        f": {changes[0]['detail']}" if changes else "."
    )
    detail |= {"compaction": followup.compaction, "changes": changes[:ITEMS]}
    return _failure(followup, "decision", result["at"] + 1, message, detail, [result["at"] + 1])


def _failure(
    followup: Followup, kind: Kind, seq: int, message: str, detail: Json, quoted: list[int]
) -> Outcome:
    finding = AlertContent(
        kind=kind, session=followup.session, seq=seq, message=message, job=followup.job, detail=detail
    )
    return Outcome("done", "fail", (NewAlert(finding, (followup.session, followup.compaction), quoted),))
