"""Run the trials that the ledger does not hold yet."""

from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import compress

from ledger.errors import BadInput, NotFound
from ledger.store import Store
from probes.analysis import Analysis
from probes.experiment.design import Design, TrialId
from probes.experiment.options import ExperimentOptions
from probes.experiment.result import Experiment, report
from probes.experiment.scenario import Scenario
from probes.experiment.trial import Script
from probes.work import Work
from replayer.estimate import Estimate, estimate
from replayer.request import ModelError, Reply, Request
from replayer.sampler import Sampler
from replayer.samples import Draw

USUAL_REPLY_TOKENS = 150


def experiment(
    store: Store, sampler: Sampler, scenario: Scenario, design: Design, salt: str = ""
) -> Experiment:
    """A trial is stored whole, once it ends. One that was cut short resumes from its stored samples.

    With another `salt`, the same settings make a new experiment.
    """
    script = Script(scenario, design, sampler.model, salt)
    trials, waiting = design.all_trials(), _waiting(store, script)
    sampler.expected = sum(1 if design.scripted else script.last_turn(trial) for trial in waiting)
    done = sampler.map(partial(_finish, store, sampler, script), waiting)
    unfinished = set(waiting) - set(compress(waiting, done))
    finished = [trial for trial in trials if trial not in unfinished]
    return report(store, sampler, script, finished, resumed=len(trials) - len(waiting))


def estimate_experiment(
    store: Store, sampler: Sampler, scenario: Scenario, design: Design, salt: str = ""
) -> Estimate:
    script = Script(scenario, design, sampler.model, salt)
    cells = Counter(trial._replace(number=1) for trial in _waiting(store, script))
    notes = ["This counts one call a turn. A turn in which the model calls tools takes up to four."]
    if judges := sum(rule.judge for rule in script.rules):
        notes.append(f"Judge rules add about {judges * len(design.all_trials()):,} short calls.")
    planned = ((request, trials) for cell, trials in cells.items() for request in _rehearsed(script, cell))
    return estimate(sampler, planned, notes)


def _finish(store: Store, sampler: Sampler, script: Script, trial: TrialId) -> bool:
    session = script.session(trial)
    if sampler.out_of_budget:
        return False
    try:
        events = script.play(trial, lambda request: sampler.sample(Draw(request, 0, session)))
    except ModelError:
        return False  # The sampler keeps the cause for the report.
    # Another run of the same experiment may have got there first.
    if not _is_stored(store, session) and (refused := store.append(events).rejected):
        raise BadInput(f"trial {session} could not be stored: {refused[0].reason}")
    return True


def _rehearsed(script: Script, trial: TrialId) -> list[Request]:
    """A trial's requests, with filler of a usual length in place of each reply."""
    requests = []

    def note(request: Request) -> Reply:
        requests.append(request)
        return Reply(text="word" * min(script.model.expected_output(request), USUAL_REPLY_TOKENS))

    script.play(trial, note)
    return requests


def _waiting(store: Store, script: Script) -> list[TrialId]:
    return [trial for trial in script.design.all_trials() if not _is_stored(store, script.session(trial))]


def _is_stored(store: Store, session: str) -> bool:
    with suppress(NotFound):
        return store.session(session).events > 0
    return False


def _arguments(options: ExperimentOptions, work: Work) -> tuple[Store, Sampler, Scenario, Design, str]:
    salt = work.started if options.fresh else ""
    return work.store, work.sampler, options.chosen_scenario, options.design, salt


EXPERIMENT = Analysis(
    name="experiment",
    title="Experiment",
    summary="Measure on a model how rules decay, and whether added tool schemas hasten it.",
    route="/experiments",
    options=ExperimentOptions,
    result=Experiment,
    run=lambda options, work: experiment(*_arguments(options, work)),
    estimate=lambda options, work: estimate_experiment(*_arguments(options, work)),
    section="Experiments",
)
