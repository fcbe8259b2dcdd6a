"""Run the decay experiment on a model."""

from pydantic import Field

from api.work import ModelOptions, Work
from ledger.rules import RuleList
from probes.experiment import Design, Experiment, Scenario, default_scenario, estimate_experiment, experiment
from replayer.estimate import Estimate


class Request(ModelOptions, Design, title="ExperimentRequest"):
    scenario: Scenario | None = Field(None, description="Default: an incident, with the `paper` rules.")
    rules: RuleList = Field([], description="In place of the scenario's own.")


def run(request: Request, work: Work) -> Experiment | Estimate:
    scenario = request.scenario or default_scenario()
    if request.rules:
        scenario = scenario.with_rules(request.rules)
    design = Design(**request.model_dump(include=set(Design.model_fields)))
    action = estimate_experiment if request.dry_run else experiment
    return action(work.wiring.store, work.sampler, scenario, design, work.started if request.fresh else "")
