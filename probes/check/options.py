from typing import Self

from pydantic import Field, model_validator

from ledger.rules import Rule, with_presets
from probes.groups import GroupOptions
from probes.options import Presets, Rules


class RuleOptions(GroupOptions):
    """What `check` and `decay` share: which sessions, and which rules."""

    rules: Rules = Field([], description="Checked along with each session's own constraints.")
    presets: Presets = Field([])

    @property
    def all_rules(self) -> list[Rule]:
        return with_presets(self.rules, self.presets)

    @property
    def calls_model(self) -> bool:
        """Only the caller can start spending: a session's own `judge` constraint waits for a named model."""
        return self.model is not None or any(rule.judge for rule in self.rules)

    @model_validator(mode="after")
    def _names_sessions(self) -> Self:
        if self.all == bool(self.sessions):
            raise ValueError(
                "name one or more sessions, select them by `label`, `agent` or `since`, or ask for `all`"
            )
        return self
