"""Restate a session's rules before they fade, and signal when its context outgrows a budget."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypedDict, Unpack

from ledger.codec import Json
from ledger.context import render
from ledger.errors import BadInput, bad_input
from ledger.rules import restatement
from ledger.rules.decay import Unit, read_limits
from ledger.tracking.request import SentRequest
from ledger.tracking.resolve import unexpired
from ledger.wrap.sender import CallSender, Exchange, logger
from ledger.wrap.session_copy import SessionCopy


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
    def __init__(self, sender: CallSender, copy: SessionCopy, **options: Unpack[GuardOptions]) -> None:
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
        self._sender, self.copy = sender, copy
        self._estimate, self._counted = 0, (0, 0)
        self._over = self._has_waited = False

    @property
    def needs_session(self) -> bool:
        """Restating takes the stored rules, so it waits for them, but only before the first call."""
        return self.restates and not self._has_waited

    def wait_for_session(self) -> None:
        if self.needs_session:
            self.copy.stored.wait()
            self._has_waited = True

    def begin(self, request: SentRequest) -> Exchange:
        """Record a request. The ledger keeps the earlier restatements in it only if they are known here."""
        is_known = bool(self.copy.mirror.latest_call) or self.copy.has_history
        return self._sender.begin(replace(request, guarded=self.restates and is_known))

    def restate(self, exchange: Exchange, messages: list[Any]) -> list[Any]:
        """The caller's messages with every restatement in its place, after recording one that is due."""
        request = exchange.request
        if due := _due(self.copy, self._every, self._unit):
            self._sender.record("message", due)
        context = self.copy.mirror.pieces()
        if request.follows is not None:  # The provider has the earlier restatements.
            return [*messages, {"role": "user", "content": due["content"]}] if due else messages
        exchange.restatements = sum(piece.restates for piece in context)
        # Apart from the restatements, the context ends as the request does, so match from there.
        places = [piece.index for piece in unexpired(request.pieces)]
        after: dict[int, list[Json]] = {}
        for held in reversed(context):
            if held.restates:
                message = {"role": "user", "content": held.as_message["content"]}
                opening = (request.pieces[0].index or 0) - 1 if request.pieces else -1
                after.setdefault(places[-1] or 0 if places else opening, []).insert(0, message)
            elif places:
                places.pop()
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
        self._estimate = render(self.copy.mirror.view).tokens
        counted, estimate = self._counted
        grown = self._estimate - estimate
        tokens = max(self._estimate, counted + grown if grown >= 0 else counted * self._estimate // estimate)
        was_over, self._over = self._over, tokens > self._budget
        if was_over or not self._over:
            return None
        self._sender.record("other", {"budget_passed": {"tokens": tokens, "budget": self._budget}})
        return BudgetPassed(self._sender.session, tokens, self._budget)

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


def _due(copy: SessionCopy, every: int | None, unit: Unit) -> Json | None:
    """The message that restates the rules, if it is time for one."""
    checker, mirror = copy.checker, copy.mirror
    view = mirror.view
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


def _count(settings: Json, name: str) -> int | None:
    value = settings.get(name)
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, int | float) or not 1 <= value < math.inf
    ):
        raise BadInput(f"{name}: give a number of at least 1")
    return None if value is None else int(value)
