"""The audit as commands, routes, pages and workers run it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ledger.context import Log
from ledger.settings import EnvSettings
from probes.audit import Audit, Meaning, audit_session
from probes.audit.meanings import load_meanings
from probes.audit.triage import LIMIT

if TYPE_CHECKING:
    from api.work import Work
    from ledger.wiring import Wiring
    from replayer.estimate import Estimate


class AuditSettings(EnvSettings):
    meanings: Path | None = None
    """The file of meanings that must survive."""


def meanings_in(file: Path | None = None) -> list[Meaning]:
    """Those of a file: by default, the one that TURNLEDGER_MEANINGS names."""
    file = file or AuditSettings.load().meanings
    return load_meanings(file) if file else []


def audit_stored(wiring: "Wiring", session: str, limit: int = LIMIT) -> Audit:
    """The triage of one session of the ledger, with the configured meanings."""
    return audit_logs(stored_logs(wiring, [session]), meanings_in(), limit)


def stored_logs(wiring: "Wiring", sessions: Sequence[str]) -> Iterable[Log]:
    """Those of these sessions that have a compaction, one at a time."""
    compacted = [id for id in sessions if wiring.store.session(id).counts.get("compaction")]
    return map(wiring.store.load, compacted)


def audit_logs(logs: Iterable[Log], meanings: Sequence[Meaning], limit: int = LIMIT) -> Audit:
    return Audit(
        compactions=[each for log in logs for each in audit_session(log, meanings, limit).compactions]
    )


def judge_logs(logs: Iterable[Log], meanings: Sequence[Meaning], work: "Work") -> "Audit | Estimate":
    from probes.asking import Inquiry
    from probes.audit.judged import audit_with_model, planned
    from replayer.estimate import estimate

    if work.options.dry_run:
        requests = (each for log in logs for each in planned(log, meanings, work.sampler.model.window))
        return estimate(
            work.sampler, requests, ["The number of calls follows how many instructions the model finds."]
        )
    inquiry = Inquiry(work.sampler)
    compactions = [each for log in logs for each in audit_with_model(inquiry, log, meanings)]
    return Audit(compactions=compactions, **dict(inquiry.usage()))
