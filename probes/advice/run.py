"""Advice from the ledger's stored results and a new audit."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from pydantic import BaseModel, ConfigDict, Field

from ledger.progress import Progress, silent
from ledger.wiring import Wiring
from probes import jobs
from probes.advice.failures import Failure, Result, failures_in
from probes.advice.proposal import PLAIN, Advice, held_back, propose, tool_sizes
from probes.analysis import analyses
from probes.audit import Audit, audit_session
from probes.audit.options import default_meanings
from probes.explain.result import Explanation
from probes.gate.result import Gate
from probes.reconstruction.run import ProbeRun
from probes.replay.result import Replay
from replayer.compactors import Recipe

HOLD_OUT = 1 / 3


class AdviceRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    sessions: list[str] = Field([], max_length=100_000, description="To learn from. Default: all.")
    compactor: Recipe = Field(PLAIN, description="The one to improve. Default: a plain summary.")
    hold_out: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="The share of the failing sessions to keep for testing. "
        "Default: a third, or none of those that are named.",
    )


def advise(wiring: Wiring, request: AdviceRequest, progress: Progress = silent) -> Advice:
    store, meanings = wiring.store, default_meanings()
    stored: dict[str, list[Result]] = defaultdict(list)
    for result in _stored_results(wiring):
        stored[result.session].append(result)
    failures: dict[str, list[Failure]] = {}
    sizes: dict[str, Counter[str]] = {}
    chosen = list(dict.fromkeys(request.sessions)) or store.session_ids()
    for done, session in enumerate(chosen):
        progress("Reading failures", done, len(chosen))
        if store.session(session).counts.get("compaction") or session in stored:
            log = store.load(session)
            results = [*stored[session], *audit_session(log, meanings).compactions]
            if found := [failure for result in results for failure in failures_in(result, log)]:
                failures[session], sizes[session] = found, tool_sizes(log)

    default = 0 if request.sessions else HOLD_OUT
    held = held_back(failures, default if request.hold_out is None else request.hold_out)
    learned = sorted(failures.keys() - held)
    others = [session for session in store.session_ids() if session not in failures]
    return propose(
        [failure for session in learned for failure in failures[session]],
        sum((sizes[session] for session in learned), Counter[str]()),
        request.compactor,
        [*held, *sorted(others, key=lambda session: not stored.get(session))],
    )


def _stored_results(wiring: Wiring) -> Iterator[Result]:
    for kind in ("explanation", "gate", "replay", "probes", "audit"):
        for job in jobs.listed(wiring, kind=kind):
            match result := analyses()[kind].result_of(jobs.find(wiring, job.id)):
                case Explanation() | Replay():
                    yield result
                case Gate():
                    yield from _failed_at(result)
                case ProbeRun():
                    yield from result.items
                case Audit():
                    yield from result.compactions


def _failed_at(gate: Gate) -> Iterator[Result]:
    """A gate stops at the first point that it confirms, so the suspicious ones of a failed gate count."""
    for compactor in gate.compactors:
        if compactor.verdict == "fail":
            yield from (point for point in compactor.results if point.status != "steady")
        yield from compactor.probes
