"""Sample until the model acts. No tool runs: a look-up that was recorded gets its recorded result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ledger.events import Event, text_of
from replayer.point import Arm, BranchPoint, Sample
from replayer.request import ModelError, OutOfBudget, Reply, Request, TooLong
from replayer.sampler import Sampler
from replayer.samples import Draw

MAX_LOOKUPS = 3
REFERENCE_ATTEMPTS = 4


class Rollout(NamedTuple):
    """One sample to get. The baseline's number 0 is the reference decision, so the others start at 1."""

    point: BranchPoint
    arm: Arm
    number: int
    ahead: bool = False
    """Also answer the look-ups that the recorded agent made next. Off where the reference is a look-up."""


class Baseline(NamedTuple):
    arm: Arm
    reference: Sample
    recorded: bool
    """Whether the reference is the recorded decision, and not a sample."""


def roll_out(sampler: Sampler, rollouts: Sequence[Rollout]) -> list[Sample | ModelError]:
    """Concurrently, in the order given."""
    outcomes: dict[int, Sample | ModelError] = {}
    pending = {index: rollout.arm.request(rollout.number) for index, rollout in enumerate(rollouts)}
    replies: dict[int, list[Reply]] = {index: [] for index in pending}
    while pending:
        draws = [
            Draw(request, rollouts[i].number, rollouts[i].point.session) for i, request in pending.items()
        ]
        asked, pending = pending, {}
        for (index, request), reply in zip(asked.items(), sampler.sample_all(draws), strict=True):
            if isinstance(reply, ModelError):
                # If the look-up's result made the request too long, the look-up stands as the outcome.
                if not (replies[index] and isinstance(reply, TooLong)):
                    outcomes[index] = reply
                continue
            point = rollouts[index].point
            replies[index].append(reply)
            outcomes[index] = sample = point.read(*replies[index])
            if len(replies[index]) <= MAX_LOOKUPS and (
                results := point.known_results(sample, rollouts[index].ahead)
            ):
                pending[index] = _with_results(request, reply, results)
    return [outcomes[index] for index in range(len(rollouts))]


def refusal(sampler: Sampler, *arms: Arm) -> str | None:
    """Why the model cannot be shown one of these arms. Ask before spending on the others."""
    return next(filter(None, (sampler.model.refusal(arm.request()) for arm in arms)), None)


def baseline_arm(sampler: Sampler, point: BranchPoint) -> Arm:
    """`full`, or `before` where that is known not to fit the model."""
    full = point.history("full")
    return full if sampler.model.fits(full.request()) else point.history("before")


def find_baseline(sampler: Sampler, point: BranchPoint, arm: Arm | None = None) -> Baseline:
    """The baseline and its reference. Unless `arm` is given, it falls back from `full` to `before`.

    Raises a `ModelError` where there is no reference.
    """
    chosen = arm or baseline_arm(sampler, point)
    if chosen.context.opaque:
        raise TooLong(f"`full` is too long for {sampler.model.name}, and `before` holds an opaque summary")
    if recorded := point.recorded_reference(sampler.model.name):
        return Baseline(chosen, recorded, recorded=True)
    try:
        return Baseline(chosen, _reference(sampler, point, chosen), recorded=False)
    except TooLong:
        if arm or (before := point.history("before")).same_as(chosen):
            raise
    return find_baseline(sampler, point, before)


def _reference(sampler: Sampler, point: BranchPoint, arm: Arm) -> Sample:
    left = REFERENCE_ATTEMPTS
    while True:
        [outcome] = roll_out(sampler, [Rollout(point, arm, 0)])
        if isinstance(outcome, Sample):
            return outcome
        left -= 1
        if not left or isinstance(outcome, TooLong | OutOfBudget):
            raise outcome


def _with_results(request: Request, reply: Reply, results: list[Event]) -> Request:
    answers = [
        {"role": "tool", "tool_call_id": call.call_id, "content": text_of(result.as_result["content"])}
        for call, result in zip(reply.calls, results, strict=True)
    ]
    return replace(request, messages=[*request.messages, reply.message(), *answers])
