"""What `by` adds to a document: its totals again, for each group of sessions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ledger.errors import TooLarge
from ledger.lineage import as_text
from ledger.selection import Filter, GroupKey, group_key, in_order
from ledger.store import Store
from ledger.store.profiles import Profile
from probes.options import Flag, Selection, as_list
from probes.totals import Group

MAX_GROUPS = 10_000
NO_SESSIONS = "No session was selected; `turnledger sessions --json` shows each one's agent, labels and date."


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
