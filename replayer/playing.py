"""Sample decisions at branch points. No tool runs: a repeated look-up gets its recorded result."""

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


class Play(NamedTuple):
    """One sample to get. Number 0 of the baseline is the reference, so number the others from 1."""

    point: BranchPoint
    arm: Arm
    number: int
    ahead: bool = False
    """Whether to answer look-ups that were recorded just after the point. Not where the reference is one."""


class Baseline(NamedTuple):
    arm: Arm
    reference: Sample
    recorded: bool
    """Whether the reference is the recorded decision, and not a sample."""


def play_all(sampler: Sampler, plays: Sequence[Play]) -> list[Sample | ModelError]:
    """Concurrently, in the order given."""
    outcomes: dict[int, Sample | ModelError] = {}
    going = {index: play.arm.request(play.number) for index, play in enumerate(plays)}
    replies: dict[int, list[Reply]] = {index: [] for index in going}
    while going:
        draws = [Draw(request, plays[i].number, plays[i].point.session) for i, request in going.items()]
        asked, going = going, {}
        for (index, request), reply in zip(asked.items(), sampler.sample_all(draws), strict=True):
            if isinstance(reply, ModelError):
                # A look-up whose result no longer fits stays a look-up.
                if not (replies[index] and isinstance(reply, TooLong)):
                    outcomes[index] = reply
                continue
            point = plays[index].point
            replies[index].append(reply)
            outcomes[index] = sample = point.read(*replies[index])
            if len(replies[index]) <= MAX_LOOKUPS and (
                results := point.known_results(sample, plays[index].ahead)
            ):
                going[index] = _fed(request, reply, results)
    return [outcomes[index] for index in range(len(plays))]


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
        [outcome] = play_all(sampler, [Play(point, arm, 0)])
        if isinstance(outcome, Sample):
            return outcome
        left -= 1
        if not left or isinstance(outcome, TooLong | OutOfBudget):
            raise outcome


def _fed(request: Request, reply: Reply, results: list[Event]) -> Request:
    answers = [
        {"role": "tool", "tool_call_id": call.call_id, "content": text_of(result.data["content"])}
        for call, result in zip(reply.calls, results, strict=True)
    ]
    return replace(request, messages=[*request.messages, reply.message(), *answers])
