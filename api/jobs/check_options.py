"""What a request to `check` or `decay` says: which sessions, and which rules."""

from collections.abc import Iterator
from typing import Self

from pydantic import Field, model_validator

from api.jobs.fields import Sessions
from api.work import ModelOptions, Work
from ledger.rules import Judged, Preset, Rule, RuleList, with_presets
from ledger.wiring import Wiring
from probes.check import estimate_judging, judged_responses
from replayer.estimate import Estimate
from replayer.sampler import Sampler


class CheckOptions(ModelOptions):
    sessions: Sessions = Field([])
    all: bool = Field(False, description="Every session in the ledger.")
    rules: RuleList = Field([], description="Checked along with each session's own constraints.")
    presets: list[Preset] = Field([])

    @property
    def all_rules(self) -> list[Rule]:
        return with_presets(self.rules, self.presets)

    @property
    def calls_model(self) -> bool:
        """Only the caller can start spending: a session's own `judge` constraint waits for a named model."""
        return self.model is not None or any(rule.judge for rule in self.rules)

    def chosen(self, wiring: Wiring) -> list[str]:
        if self.all:
            return wiring.store.session_ids()
        return [wiring.store.session(name).id for name in dict.fromkeys(self.sessions)]

    def judge(self, work: Work) -> Sampler | None:
        return work.sampler if self.calls_model else None

    def estimate(self, work: Work) -> Estimate:
        if self.calls_model:
            return estimate_judging(work.sampler, self._responses(work.wiring))
        nothing = dict.fromkeys(("calls", "tokens", "input_tokens", "output_tokens", "cost", "max_cost"), 0)
        return Estimate(model="no model", notes=["No rule needs a model."], **nothing)

    def _responses(self, wiring: Wiring) -> Iterator[Judged]:
        for session in self.chosen(wiring):
            yield from judged_responses(wiring.store, session, self.all_rules)

    @model_validator(mode="after")
    def _names_sessions(self) -> Self:
        if self.all == bool(self.sessions):
            raise ValueError("name one or more sessions, or ask for `all` of them")
        return self
