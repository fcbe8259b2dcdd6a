"""How deep a session may go under a rule, and how large its context may grow."""

import time
from pathlib import Path

from pydantic import BaseModel

from api.monitor.settings import MonitorSettings
from api.monitor.state import read_state, write_state
from ledger.errors import BadInput, bad_input
from ledger.rules.decay import DecayLimits, Unit, read_limits
from ledger.store import Store
from ledger.wiring import Wiring
from probes import jobs

REFRESH_SECONDS = 2


class Limit(BaseModel):
    rule: str = ""
    model: str | None = None
    depth: int | None = None
    tokens: int | float | None = None
    unit: Unit = "turn"
    source: str = "settings"


class Limits:
    def __init__(self, store: Store, settings: MonitorSettings) -> None:
        self._store, self._file = store, settings.monitor_decay
        self._given = Limit(depth=settings.monitor_depth, tokens=settings.monitor_tokens)
        self._measured: dict[str, dict[str | None, Limit]] = {}
        self._fresh_until = 0.0

    def __bool__(self) -> bool:
        return bool(self._measured or self._given.depth or self._given.tokens)

    def refresh(self) -> None:
        if time.monotonic() < self._fresh_until:
            return
        with bad_input("TURNLEDGER_MONITOR_DECAY"):
            file = self._file
            found = _figures(read_limits(file), file.name) if file else adopted_limits(self._store)
        self._measured = {}
        for limit in found:
            self._measured.setdefault(limit.rule, {})[limit.model] = limit
        self._fresh_until = time.monotonic() + REFRESH_SECONDS

    def of(self, rule: str, model: str | None) -> tuple[Limit, Limit]:
        """A rule's limit on depth, and its limit on tokens. Without a model, the strictest of each."""
        by_model, given = self._measured.get(rule, {}), self._given
        found = (
            list(by_model.values()) if model is None else [by_model.get(model) or by_model.get(None, given)]
        )
        depths = [each for each in found if each.depth is not None]
        budgets = [each for each in found if each.tokens is not None]
        return (
            given if given.depth else min(depths, key=lambda each: each.depth or 0, default=given),
            given if given.tokens else min(budgets, key=lambda each: each.tokens or 0, default=given),
        )


def adopted_limits(store: Store) -> list[Limit]:
    return [Limit(**each) for each in read_state(store, "limits") or ()]


def adopt_limits(wiring: Wiring, run: str | None, clear: bool = False) -> list[Limit]:
    """The figures are copied, so they outlast the run. Where it has none, earlier ones stay."""
    new = _figures(*_document(wiring, run)) if run is not None else []
    if run is not None and not new:
        raise BadInput("that run has no certified depth and no token budget; measure more sessions")
    kept = [] if clear else adopted_limits(wiring.store)
    limits = list({(each.rule, each.model): each for each in (*kept, *new)}.values())
    write_state(wiring.store, "limits", [each.model_dump() for each in limits])
    return limits


def _document(wiring: Wiring, run: str) -> tuple[DecayLimits, str]:
    if run.lower() == "latest":
        listed = (
            jobs.find(wiring, job.id) for job in jobs.listed(wiring, kind="decay") if job.state == "done"
        )
        if (job := next((each for each in listed if not each.is_estimate), None)) is None:
            raise BadInput("the ledger has no decay run; run `turnledger decay` first")
    elif run.isalnum() and not Path(run).exists():
        job = jobs.find(wiring, run)
    else:
        return read_limits(run), Path(run).name
    if job.kind != "decay" or job.state != "done" or job.is_estimate:
        raise BadInput(f"job {job.id} is not a finished decay run")
    return read_limits(job.result), f"job {job.id}"


def _figures(document: DecayLimits, source: str) -> list[Limit]:
    return [
        Limit(
            rule=each.id,
            model=each.model,
            depth=each.certified_depth,
            tokens=each.stb,
            unit=document.unit,
            source=source,
        )
        for each in document.rules
        if each.certified_depth is not None or each.stb is not None
    ]
