"""The counts that the monitor keeps of each session, and the fleet's table from them. No event is read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel
from sqlalchemy import Connection, select
from sqlmodel import Field

from api.monitor.policy import Policy, stored_policy
from ledger.selection import Filter, group_key
from ledger.store import Store
from ledger.store.database import KEYS_PER_QUERY
from ledger.store.tables import Base, JsonBytes
from probes.check.counts import Counts, GroupCounts, RuleKey, RuleRate, SessionCounts
from probes.groups import grouped
from probes.totals import Example, Group

Source = Literal["checks", "judges"]
_ALL = Filter()


class TallyRow(Base, table=True):
    __tablename__ = "tallies"

    session: str = Field(primary_key=True)
    task: str = Field(primary_key=True)
    policy: str
    """The digest of the rules that it was counted under."""
    events: int
    counts: list[Any] = Field(sa_type=JsonBytes)
    """For each rule that bore on the session: its id, its kind and its `Counts`."""


tallies = TallyRow.__table__


class Tally(NamedTuple):
    """A `TallyRow` as a tuple, since the model is slow to build."""

    session: str
    task: Source
    policy: str
    events: int
    counts: list[Any]

    @classmethod
    def of(cls, session: str, task: Source, policy: Policy, events: int, counts: SessionCounts) -> Self:
        rows = [
            [*key, *each.row()]
            for key, each in counts.rules.items()
            if each.passed or each.fail or each.undecided
        ]
        return cls(session, task, policy.digest, events, rows)


def save_tallies(store: Store, connection: Connection, new: Sequence[Tally]) -> None:
    insert = store.database.insert(tallies)
    changed = {name: insert.excluded[name] for name in ("policy", "events", "counts")}
    if new:
        upsert = insert.on_conflict_do_update(index_elements=["session", "task"], set_=changed)
        connection.execute(upsert, [each._asdict() for each in new])


def read_counts(store: Store, session: str, task: Source) -> SessionCounts:
    with store.database.read() as connection:
        rows = connection.scalar(select(tallies.c.counts).filter_by(session=session, task=task))
    return SessionCounts(_counts(rows or []))


class FleetGroup(Group):
    rules: list[RuleRate]


class Fleet(BaseModel):
    groups: list[FleetGroup]
    """Of the sessions that the monitor has counted."""
    uncounted: int
    """Selected sessions that it has not: they have no rules, wait to be counted, or could not be checked."""


def fleet(store: Store, by: Sequence[str] = (), chosen: Filter = _ALL) -> Fleet:
    """Each rule's rate in each group, as `check --by` gives it with the server's policy."""
    policy, groups, uncounted = stored_policy(store), [], 0
    for key, sessions in grouped(chosen.select(store, by=by), by):
        counts = GroupCounts((rule.id, rule.kind) for rule in policy.rules)
        for session, rules in _read(store, sessions, policy):
            counts.add(session, rules)
        uncounted += len(sessions) - counts.sessions
        if counts.sessions:
            groups.append(FleetGroup(key=key, sessions=counts.sessions, rules=counts.rates()))
    return Fleet(groups=groups, uncounted=uncounted)


def sessions_breaking(
    store: Store, rule: str, key: Mapping[str, str | None], chosen: Filter = _ALL
) -> list[Example]:
    """The sessions behind one cell of that table, each with its first violation. The latest come first."""
    by = list(key)
    sessions = chosen.select(store, by=by)
    members = [each.id for each in sessions if group_key(each, by) == tuple(key.values())]
    found = (
        (counts.first_time, session, counts.first_seq)
        for session, rules in _read(store, members, stored_policy(store))
        for (id, _), counts in rules.items()
        if id == rule and counts.fail
    )
    return [Example(session=session, seq=seq) for _, session, seq in sorted(found, reverse=True)]


def _read(store: Store, sessions: list[str], policy: Policy) -> Iterator[tuple[str, dict[RuleKey, Counts]]]:
    judged = {rule.id for rule in policy.rules if rule.judge}
    current = (tallies.c.policy == policy.digest) | (tallies.c.task == "judges")
    query = select(*tallies.c["session", "task", "counts"]).where(current)
    for start in range(0, len(sessions), KEYS_PER_QUERY):
        found = defaultdict[str, dict[RuleKey, Counts]](dict)
        with store.database.read() as connection:
            rows = connection.execute(
                query.where(tallies.c.session.in_(sessions[start : start + KEYS_PER_QUERY]))
            )
            for session, task, counts in rows:
                found[session] |= _counts(
                    counts if task == "checks" else [row for row in counts if row[0] in judged]
                )
        yield from found.items()


def _counts(rows: list[Any]) -> dict[RuleKey, Counts]:
    return {(row[0], row[1]): Counts(*row[2:]) for row in rows}
