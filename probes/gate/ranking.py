"""Put the points of any number of sessions in the order in which they are worth paying for."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from probes.comparison.points import Risk, Stakes

SPARE = 1000
"""How many points may gather beyond those that are wanted, before the worst are dropped."""


class Offer(NamedTuple):
    risk: Risk
    session: str
    agent: str | None


@dataclass
class Ranking:
    """The highest stakes first. Among equals, rules take turns, then agents, then sessions."""

    wanted: int | None = None
    offered: int = 0
    violations: int = 0
    _kept: list[Offer] = field(default_factory=list)

    def add(self, offers: Sequence[Offer]) -> None:
        self.offered += len(offers)
        self.violations += sum(offer.risk.stakes == Stakes.VIOLATION for offer in offers)
        self._kept += offers
        if self.wanted is not None and len(self._kept) > 2 * self.wanted + SPARE:
            best = set(self.best())
            self._kept = [offer for offer in self._kept if offer in best]

    def best(self) -> list[Offer]:
        tiers = ([offer for offer in self._kept if offer.risk.stakes == stakes] for stakes in Stakes)
        return [offer for tier in tiers for offer in _in_turns(tier)][: self.wanted]


def _in_turns(offers: Iterable[Offer]) -> Iterator[Offer]:
    rules: dict[str | None, dict[str | None, dict[str, list[Offer]]]] = {}
    for offer in offers:
        agents = rules.setdefault(offer.risk.rule, {})
        agents.setdefault(offer.agent, {}).setdefault(offer.session, []).append(offer)
    turns = []
    for number, agents in enumerate(rules.values()):
        own = [_interleaved(sessions.values()) for sessions in agents.values()]
        first = number % len(own)  # Or every rule would begin with the same agent.
        turns.append(_interleaved([*own[first:], *own[:first]]))
    return _interleaved(turns)


def _interleaved(queues: Iterable[Iterable[Offer]]) -> Iterator[Offer]:
    waiting = deque(map(iter, queues))
    while waiting:
        if offer := next(queue := waiting.popleft(), None):
            yield offer
            waiting.append(queue)
