"""Restate a session's rules before they fade, and signal when its context outgrows a budget."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from ledger.codec import Json
from ledger.context import render
from ledger.errors import BadInput, bad_input
from ledger.rules import restatement
from ledger.rules.decay import Unit, read_limits
from ledger.wrap.mirror import Mirror
from ledger.wrap.pieces import Piece
from ledger.wrap.tracker import Exchange, Tracker, logger


@dataclass
class BudgetPassed(UserWarning):
    """The context has grown past `token_budget`: it is time to compact it or to start anew."""

    session: str
    tokens: int
    budget: int

    def __str__(self) -> str:
        return (
            f"session {self.session!r} holds about {self.tokens:,} tokens, past its budget of {self.budget:,}"
        )


class GuardOptions(TypedDict, total=False):
    reinject_every: int | None
    """Restate the rules after each compaction, and whenever this many turns or responses have passed."""
    unit: Unit | None
    restate: bool | None
    """True restates after each compaction without `reinject_every`. False never restates."""
    token_budget: int | None
    on_budget: Callable[[BudgetPassed], object] | None
    """Called once each time that the budget is passed. By default, `warnings.warn`."""
    decay: Any
    """A `decay` document or its file, which gives the numbers that are not given here."""


class Guard:
    def __init__(self, tracker: Tracker, **options: Unpack[GuardOptions]) -> None:
        if unknown := options.keys() - GuardOptions.__annotations__.keys():
            known = ", ".join(GuardOptions.__annotations__)
            raise TypeError(f"there is no option {min(unknown)!r}; the options are {known}")
        given: Json = {name: value for name, value in options.items() if value is not None}
        settings = (_measured(given) if "decay" in given else {}) | given
        self._every, self._budget = _count(settings, "reinject_every"), _count(settings, "token_budget")
        self._unit = settings.get("unit", "turn")
        if self._unit not in ("turn", "response"):
            raise BadInput("unit: write 'turn' or 'response'")
        self.restates = bool(settings.get("restate", self._every or "decay" in given))
        self._on_budget = settings.get("on_budget", warnings.warn)
        self._tracker = tracker
        self._estimate, self._counted = 0, (0, 0)
        self._over = False

    def restate(self, exchange: Exchange, messages: list[Any]) -> list[Any]:
        """The caller's messages with every restatement in its place, after recording one that is due."""
        tracker, request = self._tracker, exchange.request
        if _own(tracker.mirror.pieces()) != _own(request.pieces):
            raise BadInput("the ledger refused part of it, so no restatement can be placed")
        if due := _due(tracker.mirror, self._every, self._unit):
            tracker.record("message", due)
            tracker.mirror.catch_up()
        # The context now equals the request, apart from the restatements, which are inserted here.
        asked = iter(request.pieces)
        waiting = next(asked, None)
        index = (waiting.index or 0) - 1 if waiting else -1
        pieces: list[Piece] = []
        after: dict[int, list[Json]] = {}
        for held in tracker.mirror.pieces():
            if held.restates and not (waiting and waiting.restates):
                after.setdefault(index, []).append({"role": "user", "content": held.as_message["content"]})
                pieces.append(held)
            elif waiting:
                pieces.append(waiting)
                index, waiting = index if waiting.index is None else waiting.index, next(asked, None)
        request.pieces = pieces
        sent = after.get(-1, [])
        for index, message in enumerate(messages):
            sent += [message, *after.get(index, ())]
        return sent

    def calibrate(self, counted: int) -> None:
        """Correct later estimates by the provider's token count of the latest request."""
        self._counted = (counted, self._estimate) if counted else self._counted

    def check_budget(self) -> BudgetPassed | None:
        """Whether the context has just passed the budget, by the provider's last count and an estimate."""
        if self._budget is None:
            return None
        self._estimate = render(self._tracker.mirror.view).tokens
        counted, estimate = self._counted
        grown = self._estimate - estimate
        tokens = max(self._estimate, counted + grown if grown >= 0 else counted * self._estimate // estimate)
        was_over, self._over = self._over, tokens > self._budget
        if was_over or not self._over:
            return None
        self._tracker.record("other", {"budget_passed": {"tokens": tokens, "budget": self._budget}})
        return BudgetPassed(self._tracker.session, tokens, self._budget)

    def signal(self, passed: BudgetPassed | None) -> None:
        """What the callback raises reaches the agent, which is how it stops a call."""
        if passed:
            try:
                self._on_budget(passed)
            except BaseException:
                self._over = False  # So that the same call is stopped again.
                raise


def _measured(given: Json) -> Json:
    """The strictest rule's figures, so that they hold for every rule that has them."""
    with bad_input("decay"):
        document = read_limits(given["decay"])
    depths = [rule.reinject_every for rule in document.rules if rule.reinject_every]
    budgets = [rule.stb for rule in document.rules if rule.stb]
    if "reinject_every" not in given:
        if not depths:
            raise BadInput("decay: it certifies no depth; measure more sessions, or give `reinject_every`")
        if uncertified := [rule.id for rule in document.rules if not rule.reinject_every]:
            logger.warning("decay certifies no depth for %s, so restating may not keep them", uncertified)
    numbers = {"reinject_every": min(depths, default=None), "token_budget": min(budgets, default=None)}
    return numbers | {"unit": document.unit}


def _due(mirror: Mirror, every: int | None, unit: Unit) -> Json | None:
    """The message that restates the rules, if it is time for one."""
    view, checker = mirror.view, mirror.checker
    rules = [rule for rule in checker.rules if rule.text.strip()]
    pieces = mirror.pieces()
    if not rules or not pieces or pieces[-1].from_model or pieces[-1].restates:
        return None  # A request that ends with the start of the reply has no room for it.
    text = restatement(rules)
    message = {"role": "user", "content": text, "origin": "runtime", "restates": [rule.id for rule in rules]}
    last = max((piece.items[-1].seq for piece in pieces if piece.restates), default=0)
    if view.compaction and view.compaction > last:
        return message | {"restores": mirror.log.events[view.compaction - 1].id}
    if every is None or max(checker.position.depth(rule.id, unit) for rule in rules) <= every:
        return None
    # A very short rule is not recognised in a message, so its depth never starts again.
    since = [item for item in view.items.values() if item.seq > last]
    turns, responses = (
        sum(item.event.from_human for item in since),
        {item.response for item in since} - {None},
    )
    return message if (turns if unit == "turn" else len(responses)) >= every else None


def _own(pieces: list[Piece]) -> int:
    return sum(not piece.restates for piece in pieces)


def _count(settings: Json, name: str) -> int | None:
    value = settings.get(name)
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, int | float) or not 1 <= value < math.inf
    ):
        raise BadInput(f"{name}: give a number of at least 1")
    return None if value is None else int(value)
