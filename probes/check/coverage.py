"""What recorded sessions cannot show: events that are not there, and tools that the agent never had."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from pydantic import BaseModel

from ledger.events import Event
from ledger.lineage import as_text
from ledger.rules import Call, Rule
from ledger.rules.conditions import values_at
from ledger.rules.findings import timed_out
from ledger.rules.patterns import find
from ledger.store import Store
from ledger.store.browse import erased_count
from ledger.store.profiles import infos
from probes.result import counted
from replayer.providers.tools import offered_names


class Unread(BaseModel):
    """Any of these may have broken a rule."""

    gaps: int = 0
    """Events that a producer numbered and that never arrived."""
    erased: int = 0
    """Messages and tool calls."""

    @classmethod
    def of(cls, store: Store, sessions: Iterable[str]) -> "Unread":
        unread = cls()
        for info in infos(store, sessions):
            unread.gaps += info.gaps
            if "other" in info.counts:  # Each erasure is recorded as one.
                unread.erased += erased_count(store.database, info.id, ("message", "tool_call"))
        return unread

    def sentences(self) -> Iterator[str]:
        if self.gaps:
            yield f"{counted(self.gaps, 'event')} never arrived; `turnledger sessions` shows where."
        if self.erased:
            yield f"{self.erased:,} of the messages and calls were erased."


def unknown_tools(
    store: Store, sessions: Sequence[str], rules: Iterable[Rule], offered: Iterable[str] = ()
) -> dict[Rule, str]:
    """The rules whose tool none of the sessions offered or called, each with that tool's pattern.

    It reads only until every tool has turned up.
    """
    waiting = [(rule, each.tool) for rule in rules for each in (rule.call, rule.after) if each and each.tool]
    events = (each for id in sessions for each in store.events(id, types=("config", "tool_call")))
    seen, names = set[str](), chain(offered, (name for event in events for name in _tool_names(event)))
    while waiting and (name := next(names, None)) is not None:
        if name not in seen:
            seen.add(name)
            waiting = [(rule, tool) for rule, tool in waiting if not _names(rule, tool, name)]
    return dict(waiting)


def absent_argument(store: Store, sessions: Sequence[str], rule: Rule) -> str | None:
    """An argument of the rule's `where` that no call of its tool has, as with a misspelt one."""
    tool, waiting = (rule.call.tool, [*map(as_text, rule.call.where or ())]) if rule.call else (None, [])
    events = (each for id in sessions for each in store.events(id, types=("tool_call",)))
    while waiting and (event := next(events, None)):
        call = event.kind == "tool_call" and Call(event.as_call["name"], event.as_call["arguments"])
        if call and (not tool or _names(rule, tool, call.name)):
            waiting = [name for name in waiting if not list(values_at(call.parsed, name))]
    return next(iter(waiting), None)


def no_such_tool(rule: str, tool: str) -> str:
    return f"Rule {rule!r} names the tool {tool[:80]!r}, which no session offered or called."


def _names(rule: Rule, pattern: str, tool: str) -> bool:
    try:
        return find(pattern, tool, whole=True) is not None
    except (TimeoutError, MemoryError):
        raise timed_out(rule) from None


def _tool_names(event: Event) -> Iterable[str]:
    if event.kind == "tool_call":
        return [event.as_call["name"]]
    return offered_names(event.as_config.get("tools") or [])
