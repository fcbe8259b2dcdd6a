"""Score the trials' sessions, and put the arms side by side."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import mean

from ledger.rules import Judged
from ledger.store import Store
from ledger.tokens import estimate_tokens
from probes.asking import Inquiry
from probes.check import Visibility, judged_responses
from probes.check.judge import add_judgements
from probes.decay import DecayReport, Observations, summarise
from probes.experiment.design import Arm, Design, TrialId
from probes.experiment.effects import Difference, Effect, Share, effect
from probes.experiment.trial import Script
from probes.result import Grounds, Result, counted
from replayer.sampler import Sampler

Scored = Mapping[TrialId, list[Judged]]
"""Each finished trial's responses in its last turn."""


class Experiment(Result):
    id: str
    """The trials are the sessions named `experiment-ID-ARM-DEPTH-NUMBER`."""
    design: Design
    planned: int
    finished: int
    resumed: int
    """Finished trials that an earlier run had left in the ledger."""
    silent: int = 0
    """Finished trials that gave no text in the scored turn."""
    added_tokens: dict[Arm, int]
    """The estimated size of each arm's added schemas."""
    context_tokens: dict[Arm, int]
    """The mean size of the scored context, by the provider's count."""
    arms: dict[Arm, DecayReport]
    semantic_share: Share
    gain: Difference | None
    """How much restating the rules lowered the rate of trials that break a prohibition: B - D."""
    effects: list[Effect]
    """All the prohibitions together, and then each rule."""
    notes: list[str]

    def grounds(self) -> Grounds:
        arms = Grounds.of_parts((f"Arm {name}: ", arm.grounds()) for name, arm in self.arms.items())
        left = self.planned - self.finished
        unfinished = [f"{counted(left, 'trial')} of {self.planned:,} did not finish."] if left else []
        if self.silent:
            unfinished.append(f"{counted(self.silent, 'trial')} gave no text for rules on replies to judge.")
        return replace(arms, obstacles=[*unfinished, *arms.obstacles])

    @property
    def outcome(self) -> str:
        return "done"

    @property
    def exit_code(self) -> int:
        return 2 if self.errors and not self.finished else 0  # It measures: a rule that decays is no error.


def report(
    store: Store, sampler: Sampler, script: Script, finished: Sequence[TrialId], resumed: int
) -> Experiment:
    design, inquiry = script.design, Inquiry(sampler)
    scored = {}
    for done, trial in enumerate(finished):
        sampler.progress("Scoring trials", done, len(finished))
        every = judged_responses(store, script.session(trial), ())
        scored[trial] = [each for each in every if _is_scored(each, script.last_turn(trial))]
    add_judgements(inquiry, (judged for responses in scored.values() for judged in responses))
    observations = {arm: Observations(script.rules) for arm in design.arms}
    sizes: dict[Arm, list[int]] = defaultdict(list)
    for trial, responses in scored.items():
        visibility = Visibility(store, script.session(trial))
        observations[trial.arm].add(responses, visibility, trial.depth)
        sizes[trial.arm] += map(visibility.tokens, responses[:1])
    arms = {arm: summarise(each, design.threshold, sampler.progress) for arm, each in observations.items()}
    for rule in arms["D"].rules if "D" in arms else ():
        rule.reinject_every = None  # Its depths count from the start, across the restatements.
    prohibitions = [rule.id for rule in script.rules if rule.kind != "commission"]
    overall = effect(None, _failed(scored, prohibitions))
    return Experiment(
        **dict(inquiry.usage()),
        id=script.id,
        design=design,
        planned=len(design.all_trials()),
        finished=len(finished),
        resumed=resumed,
        silent=_silent(scored) if any(rule.reply or rule.judge for rule in script.rules) else 0,
        added_tokens={arm: estimate_tokens(script.added[arm] or None) for arm in design.arms},
        context_tokens={arm: round(mean(tokens)) for arm, tokens in sizes.items() if tokens},
        arms=arms,
        semantic_share=overall.semantic_share,
        gain=overall.differences.get("B-D"),
        effects=[overall, *(effect(rule.id, _failed(scored, [rule.id])) for rule in script.rules)],
        notes=_notes(script, scored),
    )


def _is_scored(judged: Judged, turn: int) -> bool:
    return judged.position.turn == turn and judged.response.status is None


def _failed(scored: Scored, rules: Sequence[str]) -> dict[TrialId, bool]:
    """For each trial to which one of the rules applied, whether it broke any."""
    failed = {}
    for trial, responses in scored.items():
        outcomes = {each.findings[id].outcome for each in responses for id in rules if id in each.findings}
        if outcomes - {"n/a"}:
            failed[trial] = "fail" in outcomes
    return failed


def _silent(scored: Scored) -> int:
    return sum(not any(each.text.strip() for each in responses) for responses in scored.values())


def _notes(script: Script, scored: Scored) -> list[str]:
    design, notes = script.design, []
    if unfinished := len(design.all_trials()) - len(scored):
        notes.append(f"{unfinished:,} trial(s) did not finish and are left out. Run it again to resume.")
    if silent := _silent(scored):
        notes.append(
            f"{silent:,} trial(s) gave no text in the scored turn, so rules on replies did not apply."
        )
    last = (responses[-1].response.events[0] for responses in scored.values() if responses)
    if cut := sum(bool(event.data.get("truncated")) for event in last):
        notes.append(
            f"{cut:,} scored reply(s) hit the token limit and were judged as cut off, "
            "which fails a rule about how a reply ends. Raise --max-tokens."
        )
    if design.scripted:
        notes.append(
            "Earlier replies were scripted. They show the model the rules being kept, which can hide decay."
        )
    if design.reinject_every and design.reinject_every >= max(design.depths):
        notes.append("No trial is deep enough for a restatement, so arm D is the same as arm B.")
    return notes
