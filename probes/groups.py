"""What `by` adds to a document: its totals again, for each group of sessions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from ledger.errors import TooLarge
from ledger.lineage import as_text
from ledger.selection import Filter, GroupKey, group_key, in_order
from ledger.store import Store
from ledger.store.profiles import Profile
from probes.options import Flag, Selection, as_list
from probes.rates import Count, Interval, clustered_wilson, wilson

MAX_GROUPS = 10_000
EXAMPLES = 3
FEW_SESSIONS = 50
"""Fewer cannot show how alike a session's responses are, so each then counts as one observation."""
NO_SESSIONS = "No session was selected; `turnledger sessions --json` shows each one's agent, labels and date."


class Group(BaseModel):
    key: dict[str, str | None]
    """A value for each name in `by`. Null where the sessions have none."""
    sessions: int

    @property
    def name(self) -> str:
        return " ".join(f"{name}={'(none)' if value is None else value}" for name, value in self.key.items())


class Example(BaseModel):
    session: str
    seq: int


def interval_over(sessions: Sequence[Count]) -> Interval:
    """95%, for the rate of all of them together."""
    if len(sessions) >= FEW_SESSIONS:
        return clustered_wilson(sessions)
    count, n = map(sum, zip(*sessions, strict=True))
    return wilson(len(sessions) * count / n, len(sessions))


def groups_field() -> Any:
    """A document has it only where `by` was given."""
    return Field(None, exclude_if=lambda groups: groups is None)


def _names(given: Any) -> Any:
    if not isinstance(given := as_list(given), list | tuple):
        return given
    names = (name.strip() for each in given for name in as_text(each).split(","))
    return list(dict.fromkeys(n.lower() if n.lower() in ("agent", "model", "week") else n for n in names))


class GroupOptions(Selection):
    by: Annotated[list[Annotated[str, Field(min_length=1)]], BeforeValidator(_names), Flag(repeats=True)] = (
        Field([], max_length=10, description="Group by a label's key, or by agent, model or week.")
    )

    @property
    def implies_all(self) -> bool:
        return super().implies_all or bool(self.by)


def groups_of(
    store: Store, sessions: Collection[str], by: Sequence[str]
) -> list[tuple[dict[str, str | None], list[str]]]:
    """Empty without `by`."""
    return grouped(Filter().select(store, sessions, by=by), by) if by else []


def unused_names(groups: Sequence[Group]) -> list[str]:
    """A sentence for each name in `by` that no session has a value for, as with a misspelt one."""
    names = (
        name for name in (groups[0].key if groups else ()) if all(each.key[name] is None for each in groups)
    )
    return [f"None of the sessions has a value for {name!r} to group by." for name in names]


def grouped(sessions: Iterable[Profile], by: Sequence[str]) -> list[tuple[dict[str, str | None], list[str]]]:
    """Each group's key with its sessions' ids, in the order of the keys."""
    members = defaultdict[GroupKey, list[str]](list)
    for session in sessions:
        members[group_key(session, by)].append(session.id)
        if len(members) > MAX_GROUPS:
            raise TooLarge(f"that makes more than {MAX_GROUPS:,} groups; group by fewer or coarser labels")
    return [(dict(zip(by, key, strict=True)), members[key]) for key in sorted(members, key=in_order)]
