"""How deep a session may go under a rule, and how large its context may grow."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy import select

from api.monitor.settings import MonitorSettings
from ledger.errors import bad_input
from ledger.rules.decay import DecayLimits, Unit, read_limits
from ledger.store import Store
from probes.jobs import jobs

RUNS = 20
REFRESH_SECONDS = 2


class Limit(NamedTuple):
    depth: int | None = None
    tokens: float | None = None
    unit: Unit = "turn"
    source: str = "settings"


class Limits:
    def __init__(self, store: Store, settings: MonitorSettings) -> None:
        self._store, self._settings = store, settings
        self._measured: dict[str, dict[str | None, Limit]] = {}
        self._runs: list[str] = []
        self._fresh_until = 0.0

    def refresh(self) -> None:
        if time.monotonic() < self._fresh_until:
            return
        if file := self._settings.monitor_decay:
            with bad_input("TURNLEDGER_MONITOR_DECAY"):
                self._take([(file.name, read_limits(file))])
        elif (runs := self._latest_runs()) != self._runs:
            self._take(list(self._results(runs)))
            self._runs = runs
        self._fresh_until = time.monotonic() + REFRESH_SECONDS

    def of(self, rule: str, model: str | None) -> tuple[Limit, Limit]:
        """Where its depth and its tokens come from. A session that names no model gets the strictest."""
        by_model, settings = self._measured.get(rule, {}), self._settings
        found = (
            list(by_model.values()) if model is None else [by_model.get(model) or by_model.get(None, Limit())]
        )
        depths = [each for each in found if each.depth is not None]
        budgets = [each for each in found if each.tokens is not None]
        given = Limit(settings.monitor_depth, settings.monitor_tokens)
        return (
            given if given.depth else min(depths, key=lambda each: each.depth or 0, default=given),
            given if given.tokens else min(budgets, key=lambda each: each.tokens or 0, default=given),
        )

    def _take(self, documents: list[tuple[str, DecayLimits]]) -> None:
        """Oldest first. A run with too little data for a figure leaves an earlier one in force."""
        self._measured = {}
        for source, document in documents:
            for rule in document.rules:
                if rule.certified_depth is not None or rule.stb is not None:
                    limit = Limit(rule.certified_depth, rule.stb, document.unit, source)
                    self._measured.setdefault(rule.id, {})[rule.model] = limit

    def _latest_runs(self) -> list[str]:
        query = select(jobs.c.id).filter_by(kind="decay", state="done").order_by(jobs.c.id.desc())
        with self._store.database.read() as connection:
            return sorted(connection.scalars(query.limit(RUNS)))

    def _results(self, runs: list[str]) -> Iterator[tuple[str, DecayLimits]]:
        for run in runs:
            with self._store.database.read() as connection:
                result = connection.scalar(select(jobs.c.result).filter_by(id=run))
            try:
                yield f"job {run}", DecayLimits.model_validate(result)
            except ValidationError:
                continue  # A dry run, or one that was erased.
