"""Try each part that turnledger depends on, and say what to do about those that fail."""

import time
from collections.abc import Callable, Iterator
from typing import Literal

from pydantic import BaseModel

from api.broker import broker_destination, broker_status
from api.tokens import list_tokens
from api.waiting import stranded
from ledger.clock import now
from ledger.errors import LedgerError
from ledger.store.health import examine
from ledger.store.rejects import count_rejects
from ledger.traces.calls import CONTENT_SETTINGS
from ledger.traces.tables import list_faults, waiting_sessions
from probes.work import Work
from replayer.request import Request
from replayer.samples import Draw

LATE_SECONDS = 60
FAULT_SECONDS = 24 * 3600
"""A fault in traces is reported until none has come for so long."""
GREETING = Request([{"role": "user", "content": "Reply with the word OK."}], params={"max_tokens": 500})

State = Literal["ok", "warning", "failed", "skipped"]
Outcome = tuple[State, str]


class PartReport(BaseModel):
    part: str
    state: State
    detail: str


class Diagnosis(BaseModel):
    ok: bool
    findings: list[PartReport]


def diagnose(work: Work) -> Diagnosis:
    checks: dict[str, Callable[[Work], Outcome]] = {
        "database": _database,
        "access": _access,
        "nats": _nats,
        "model": _model,
    }
    findings: list[PartReport] = []
    for part, check in checks.items():
        work.progress(f"Checking the {part}", len(findings), len(checks))
        outcome: Outcome = ("skipped", "this needs the database")
        try:
            if not findings or findings[0].state != "failed":
                outcome = check(work)
        except LedgerError as error:
            outcome = ("failed", str(error))
        findings.append(PartReport(part=part, state=outcome[0], detail=outcome[1]))
    if findings[0].state != "failed":
        findings += [
            PartReport(part="waiting", state="warning", detail=each) for each in stranded(work.wiring)
        ]
        findings += [PartReport(part="traces", state="warning", detail=each) for each in _trace_faults(work)]
    return Diagnosis(ok=all(finding.state != "failed" for finding in findings), findings=findings)


def _database(work: Work) -> Outcome:
    summary, warnings = examine(work.wiring.store.database)
    if rejects := count_rejects(work.wiring.store.database):
        warnings.append(f"{rejects:,} event(s) were refused: see `turnledger rejects`")
    return "warning" if warnings else "ok", "; ".join([summary, *warnings])


def _access(work: Work) -> Outcome:
    tokens = list_tokens(work.wiring.store.database)
    active = sum(token.state == "active" for token in tokens)
    if work.wiring.settings.token:
        return "ok", f"TURNLEDGER_TOKEN is set, and {active} other token(s) are active"
    if not tokens:
        return "ok", "there is no token, so `serve` answers this machine only"
    if not active:
        return "warning", "every token is revoked or expired; run `turnledger tokens create`"
    return "ok", f"{active} token(s) are active"


def _nats(work: Work) -> Outcome:
    status = broker_status(work.wiring)
    if status.state != "up":
        return "failed" if status.state == "down" else "skipped", status.detail
    if destination := broker_destination(work.wiring):
        from ledger.stream.owner import check_stream

        check_stream(work.wiring.store, destination)
    warnings = [status.warning] if status.warning else []
    if status.oldest_seconds > LATE_SECONDS:
        warnings.append(f"the oldest has waited {status.oldest_seconds:,.0f} s: is `serve` running?")
    return "warning" if warnings else "ok", "; ".join([status.detail, *warnings])


def _trace_faults(work: Work) -> Iterator[str]:
    database = work.wiring.store.database
    for each in list_faults(database, since=now(-FAULT_SECONDS)):
        if setting := CONTENT_SETTINGS.get(each.fault):
            yield f"{each.count:,} model call span(s) came without messages: in the agent, {setting}"
        else:
            yield f"{each.count:,} span(s) of model calls lack {each.fault} in the agent"
    if late := waiting_sessions(database, now(-LATE_SECONDS)):
        yield f"spans of {len(late):,} session(s) wait to be stored: is `serve` running?"


def _model(work: Work) -> Outcome:
    if not (work.options.model or work.wiring.settings.model):
        return "skipped", "no model is set; give --model or TURNLEDGER_MODEL to replay"
    if work.options.dry_run:
        return "skipped", f"a real run sends one short request to {work.model_name}"
    sampler = work.sampler
    pricing = "" if sampler.model.priced else "; its price is unknown, so cap runs with --max-calls"
    began = time.perf_counter()
    sampler.sample(Draw(GREETING))
    return "ok", f"{work.model_name} answered in {time.perf_counter() - began:.1f} s{pricing}"
