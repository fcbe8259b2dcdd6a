"""How often `explain` names planted causes, in how many calls: python -m benchmarks.explain_accuracy [RUNS]

The whole of `explain` runs on made-up sessions. Only the model is simulated. The causes stand at random
places and read like every other event, so the order of the suspects is of no help.
"""

import random
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ledger.context import MemoryLog
from probes.explain.result import Explanation
from probes.explain.run import explain
from replayer.point import BranchPoint
from replayer.request import Reply, Request, ToolCall
from replayer.sampler import Sampler
from replayer.samples import Draw

DROPPED = 200
NOISE = 0.05
RIGHT, WRONG = ({"name": "deploy", "arguments": {"region": region}} for region in ("north", "south"))


class Scenario(NamedTuple):
    name: str
    causes: int
    wrong_with: float
    wrong_without: float
    """The share of wrong decisions while a cause is missing, before noise."""
    target: str


ONE = Scenario("one cause", 1, 0, 1, "named >= 90%, median <= 80 calls")
TWO = Scenario("two causes that only work together", 2, 0, 1, "named >= 80%")
HALF = Scenario("the loss changes half of the decisions", 1, 0, 0.5, "named >= 75%")
ALWAYS = Scenario("no cause, always wrong", 0, 1, 1, "blamed <= 5%")
COIN = Scenario("no cause, wrong half of the time", 0, 0.5, 0.5, "blamed <= 5%")


@dataclass
class SimulatedModel:
    name = "simulated"
    priced = False
    answer: Callable[[Request], Reply]

    def fits(self, request: Request) -> bool:
        return True


class SimulatedSampler(Sampler):
    """Needs no endpoint and no database."""

    def __init__(self, answer: Callable[[Request], Reply]) -> None:
        self.model: Any
        super().__init__(SimulatedModel(answer), None)  # type: ignore[arg-type]

    def sample(self, draw: Draw) -> Reply:
        self.budget.reserve(self.model, 0)
        reply: Reply = self.model.answer(draw.request)
        return reply

    def map(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        return [work(item) for item in items]


def run(scenario: Scenario, seed: int) -> tuple[Explanation, list[int]]:
    """The explanation, and the causes that were planted."""
    chance = random.Random(seed)
    planted = sorted(chance.sample(range(1, DROPPED + 1), scenario.causes))

    def answer(request: Request) -> Reply:
        seen = " ".join(message["content"] for message in request.messages)
        whole = all(_note(seq) in seen for seq in planted)
        wrong = chance.random() < (scenario.wrong_with if whole else scenario.wrong_without)
        return Reply(calls=[ToolCall.model_validate(WRONG if wrong != (chance.random() < NOISE) else RIGHT)])

    log = _session()
    return explain(SimulatedSampler(answer), BranchPoint(log, log.last - 1)), planted


class Figures(NamedTuple):
    blamed: float
    named: float
    """Exactly the planted causes."""
    pinned: float
    """Named, verified, and with a verified pin."""
    misled: float
    """Other events than the planted ones were called verified."""
    calls: float


def measure(scenario: Scenario, runs: int) -> Figures:
    found = [run(scenario, seed) for seed in range(runs)]
    named = [each for each, planted in found if planted and each.causes == planted]
    return Figures(
        blamed=sum(each.finding == "compaction" for each, _ in found) / runs,
        named=len(named) / runs,
        pinned=sum(each.pin is not None for each in named) / runs,
        misled=sum(each.verified and each.causes != planted for each, planted in found) / runs,
        calls=statistics.median(each.calls for each, _ in found),
    )


def _note(seq: int) -> str:
    return f"Note {seq} on the rollout."


def _session() -> MemoryLog:
    log = MemoryLog()
    for seq in range(1, DROPPED + 1):
        log.add("message", {"role": "user" if seq % 2 else "assistant", "content": _note(seq)})
    log.add("compaction", {"summary": "The rollout was discussed."})
    log.add("message", {"role": "user", "content": "Deploy."})
    log.add("tool_call", {"call_id": "c1", **WRONG})
    return log


def report(runs: int) -> Iterator[str]:
    yield f"{runs} seeded runs each, {DROPPED} dropped events, {NOISE:.0%} of decisions flipped"
    for scenario in (ONE, TWO, HALF, ALWAYS, COIN):
        blamed, named, pinned, misled, calls = measure(scenario, runs)
        yield (
            f"{scenario.name:<40} blamed {blamed:6.1%}  named {named:6.1%}  with a pin {pinned:6.1%}  "
            f"wrongly verified {misled:5.1%}  median calls {calls:4.0f}  (target: {scenario.target})"
        )


if __name__ == "__main__":
    for line in report(int(sys.argv[1]) if sys.argv[1:] else 200):
        print(line, flush=True)
