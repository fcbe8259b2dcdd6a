"""What takes a pass over all the chosen sessions: the rules' rates, and what was not examined."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sqlalchemy import select

from api.monitor.alerts import alerts
from api.monitor.findings import coverage
from api.monitor.tallies import Fleet, fleet
from api.web.overview.rates import BY, Rates, rates_of
from api.web.overview.selection import Chosen
from ledger.store import Store
from ledger.store.profiles import infos
from ledger.store.sessions import project_of

CHOICES = 50
EXAMPLES = 3

Place = tuple[str, int]


@dataclass(frozen=True)
class Survey:
    sessions: int
    compactions: int
    unaudited: list[Place]
    partly_audited: dict[str, list[Place]]
    """By what stood in the way."""
    audited: int
    """The compactions that were read whole."""
    rates: Rates
    uncounted: int
    idle_rules: list[str]
    """Those that no response put to the test."""
    undecided: dict[str, int]
    """For a rule, the responses that nothing judged."""
    with_gaps: list[str]
    failures: int
    """The monitor's alerts about what it could not do."""
    projects: list[str]
    agents: list[str]

    @property
    def examples(self) -> list[str]:
        """The sessions that stand for what was not audited."""
        groups = (self.unaudited, *self.partly_audited.values())
        return [session for places in groups for session, _ in places[:EXAMPLES]]


def survey(store: Store, chosen: Chosen) -> Survey:
    lineages = {each.id: each.lineage for each in chosen.select(store)}
    compactions = [each for each in coverage(store) if each[0] in lineages]
    partly = defaultdict[str, list[Place]](list)
    for session, seq, untested in compactions:
        for cause in untested or ():
            partly[cause].append((session, seq))
    counted = fleet(store, BY, chosen)
    tested, undecided = _totals(counted, "tested"), _totals(counted, "undecided")
    with store.database.read() as connection:
        failed = connection.scalars(select(alerts.c.session).filter_by(kind="unchecked")).all()
    return Survey(
        sessions=len(lineages),
        compactions=len(compactions),
        unaudited=[(session, seq) for session, seq, untested in compactions if untested is None],
        partly_audited=dict(sorted(partly.items(), key=lambda each: -len(each[1]))),
        audited=sum(untested == [] for _, _, untested in compactions),
        rates=rates_of(counted),
        uncounted=counted.uncounted,
        idle_rules=[id for id in tested if not tested[id] and not undecided[id]],
        undecided=+undecided,
        with_gaps=[info.id for info in infos(store, lineages) if info.gaps],
        failures=sum(not session or session in lineages for session in failed),
        projects=_commonest([project_of(each.labels) for each in lineages.values()]),
        agents=_commonest([each.agent for each in lineages.values()]),
    )


def _totals(counted: Fleet, figure: str) -> Counter[str]:
    totals = Counter[str]()
    for group in counted.groups:
        for rule in group.rules:
            totals[rule.id] += getattr(rule, figure)
    return totals


def _commonest(names: list[str | None]) -> list[str]:
    return [name for name, _ in Counter(filter(None, names)).most_common(CHOICES)]
