"""Measure on a model how rules decay with depth, and whether added tool schemas hasten it."""

from probes.experiment.design import Design
from probes.experiment.result import Experiment
from probes.experiment.run import estimate_experiment, experiment
from probes.experiment.scenario import Scenario, default_scenario, load_scenario

__all__ = [
    "Design",
    "Experiment",
    "Scenario",
    "default_scenario",
    "estimate_experiment",
    "experiment",
    "load_scenario",
]
