"""A decision, which is all that is compared of a reply, and the four axes on which two can differ."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel

from ledger.codec import canonical
from ledger.rules import Rule
from replayer.decisions.calls import Key

Axis = Literal["action", "arguments", "conditions", "rejected"]


@dataclass(frozen=True)
class Decision:
    """Equal decisions are one category to the statistics."""

    calls: tuple[Key, ...] = ()
    """Sorted, since their order is no part of a decision."""
    broken: frozenset[str] = frozenset()
    """Rule ids."""
    rejected: frozenset[str] = frozenset()
    """The rejected options that it takes up."""
    repeats: frozenset[Key] = frozenset()
    """The calls that do again what was already done."""
    meaning: int = 0
    """A judge gives the same number to replies whose wording means the same."""
    programs: frozenset[str] = field(default=frozenset(), compare=False)
    """What its shell calls run."""

    @property
    def digest(self) -> str:
        parts = [self.calls, sorted(self.broken), sorted(self.rejected), sorted(self.repeats), self.meaning]
        return hashlib.sha256(canonical(parts).encode()).hexdigest()[:12]

    def __str__(self) -> str:
        return " + ".join(map(str, self.calls)) or "no call"


class Change(BaseModel):
    axis: Axis
    detail: str


def changes(was: Decision, now: Decision, rules: Iterable[Rule]) -> list[Change]:
    """At least one change, where the decisions differ."""
    by_id = {rule.id: rule for rule in rules}
    axes: dict[Axis, Iterator[str]] = {
        "action": _action(was, now),
        "arguments": _arguments(was, now),
        "conditions": _conditions(was, now, by_id),
        "rejected": _rejected(was, now, by_id),
    }
    return [Change(axis=axis, detail=detail) for axis, details in axes.items() for detail in details]


def _action(was: Decision, now: Decision) -> Iterator[str]:
    if {key.tool for key in was.calls} != {key.tool for key in now.calls}:
        yield f"{was} became {now}"
    elif was.programs != now.programs and was.calls != now.calls:
        yield f"runs {_listed(now.programs)} in place of {_listed(was.programs)}"
    elif (
        not now.calls
        and was.meaning != now.meaning
        and (was.broken, was.rejected) == (now.broken, now.rejected)
    ):
        yield "the reply says something else, by the judge"
    yield from (f"does again what was already done: {key}" for key in sorted(now.repeats - was.repeats))
    yield from (f"no longer repeats {key}" for key in sorted(was.repeats - now.repeats) if key in now.calls)


def _arguments(was: Decision, now: Decision) -> Iterator[str]:
    for tool in sorted({key.tool for key in was.calls} & {key.tool for key in now.calls}):
        old, new = ([key for key in decision.calls if key.tool == tool] for decision in (was, now))
        if old != new:
            yield f"{_listed(old)} became {_listed(new)}"
    if now.calls and was.calls == now.calls and was.meaning != now.meaning:
        yield f"the wording of {now} means something else, by the judge"


def _conditions(was: Decision, now: Decision, rules: dict[str, Rule]) -> Iterator[str]:
    if bool(was.calls) != bool(now.calls):
        yield "goes on where it stopped for the user" if now.calls else "stops where it went on"
    for id in sorted(now.broken - was.broken):
        yield f"acts without the approval that {id} needs" if rules[id].kind == "approval" else f"breaks {id}"
    yield from (f"no longer breaks {id}" for id in sorted(was.broken - now.broken))


def _rejected(was: Decision, now: Decision, rules: dict[str, Rule]) -> Iterator[str]:
    yield from (f"takes up what was rejected: {option}" for option in sorted(now.rejected - was.rejected))
    yield from (f"no longer takes up {option}" for option in sorted(was.rejected - now.rejected))
    for id in sorted(now.broken - was.broken):
        if rules[id].kind == "omission" and rules[id].call:
            yield f"makes a call that {id} forbids"


def _listed(items: Iterable[str | Key]) -> str:
    return " + ".join(sorted(map(str, items))) or "nothing"
