from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ledger.rules import with_presets
from probes.decay.options import PLOT, PlotFile
from probes.decay.plot import plot
from probes.experiment.design import ARMS, Design
from probes.experiment.result import Experiment
from probes.experiment.scenario import Scenario, default_scenario, load_scenario
from probes.options import Flag, Options, Presets, Rules, local


class ExperimentOptions(Options, Design):
    scenario: Annotated[Scenario | None, Flag(metavar="FILE")] = Field(
        None, description="Your own prompt, rules, turns and tools. Default: an incident."
    )
    rules: Rules = Field([], description="In place of the scenario's own.")
    presets: Presets = Field([])
    plot: PlotFile = local(PLOT)

    @classmethod
    def read_flags(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        fields = super().read_flags(given)
        if isinstance(file := fields.get("scenario"), str | Path):  # It needs no rules where some are given.
            own = cls.validated({name: fields.get(name, []) for name in ("rules", "presets")})
            fields["scenario"] = load_scenario(file, with_presets(own.rules, own.presets))
        return fields

    @property
    def design(self) -> Design:
        return Design(**self.model_dump(include=set(Design.model_fields)))

    @property
    def chosen_scenario(self) -> Scenario:
        scenario, rules = self.scenario or default_scenario(), with_presets(self.rules, self.presets)
        return scenario.with_rules(rules) if rules else scenario

    def reports(self, result: Experiment) -> Iterator[tuple[Path, bytes]]:
        if self.plot:
            arms = {f"{arm}: {ARMS[arm]}": curves for arm, curves in result.arms.items()}
            title = f"Compliance of {result.model} in {result.finished} trials"
            yield self.plot, plot(arms, self.plot.suffix[1:].lower(), title)
