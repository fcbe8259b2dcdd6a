"""Which sessions the overview is about."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from ledger.selection import Filter, label_list, moment
from ledger.store import Store
from ledger.store.profiles import Profile
from ledger.store.sessions import is_project, project_of


@dataclass(frozen=True)
class Chosen(Filter):
    """An experiment's trials are there to break rules, so they are left out unless their agent is named."""

    project: str | None = None

    @classmethod
    def typed(cls, project: str, agent: str, label: str, since: str, until: str) -> Self:
        """From the form's fields. Commas separate labels."""
        for name, text in (("Since", since), ("Before", until)):
            if text:
                moment(text, name)
        labels = tuple(label_list([each.strip() for each in label.split(",") if each.strip()]))
        return cls(labels, agent or None, None, since or None, until or None, project or None)

    def select(
        self, store: Store, names: Collection[str] | None = None, after: str = "", by: Sequence[str] = ()
    ) -> Iterator[Profile]:
        return (
            each
            for each in super().select(store, names, after, by)
            if (self.agent or each.lineage.agent != "experiment")
            and (not self.project or is_project(project_of(each.lineage.labels), self.project))
        )

    def among(self, store: Store, names: Collection[str]) -> set[str]:
        return {each.id for each in self.select(store, names)}
