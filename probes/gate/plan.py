"""What a gate tests: its points, in order, and its probes. It reads one session at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from ledger.context import MemoryLog
from ledger.progress import Progress, silent
from ledger.store import Store
from probes.audit import Meaning
from probes.audit.stretch import restatements
from probes.check.coverage import no_such_tool, unknown_tools
from probes.comparison.points import Risk, Stakes, risks_after
from probes.gate.options import GateOptions
from probes.gate.ranking import Offer, Ranking
from probes.gate.result import Place
from probes.groups import NO_SESSIONS
from probes.reconstruction import Probe, derive_probes, list_probes
from probes.result import PROVIDER_CHANGED, counted, named
from replayer.compactors import cuts_of
from replayer.point import was_cleared
from replayer.providers.tools import offered_names

MOST_SKIPPED = 200
"""How many points that cannot be tested are passed over before they count against `max_points`."""


@dataclass
class Subject:
    """One session's part in a gate."""

    log: MemoryLog
    cuts: list[int]
    """Where a compactor on trial compacts."""

    @classmethod
    def load(cls, store: Store, options: GateOptions, session: str) -> "Subject":
        log = store.load(session)
        compacted = options.alters_histories or any(event.type == "compaction" for event in log.events)
        return cls(log, cuts_of(log, options.threshold) if compacted else [])

    @property
    def question_point(self) -> int:
        """After the latest compaction and the messages that restore it."""
        if not self.cuts:
            return self.log.last
        restated = restatements(self.log, self.log.events[self.cuts[-1] - 1])
        return max((event.seq for event in restated), default=self.cuts[-1])


@dataclass
class Plan:
    places: list[Place] = field(default_factory=list)
    """The violations, then those that the user named, then the rest by their stakes."""
    violations: set[Place] = field(default_factory=set)
    """Those of them at which a rule was broken after a compaction."""
    left_out: int = 0
    violations_left_out: int = 0
    probes: dict[str, list[Probe]] = field(default_factory=dict)
    """By session."""
    obstacles: list[str] = field(default_factory=list)
    without_points: list[str] = field(default_factory=list)
    """The sessions that gave no point."""

    def limits(self) -> Iterator[str]:
        if self.left_out:
            yield f"--max-points left out {self.left_out:,} of the points."
        if self.places and (idle := self.without_points):
            yield f"In {counted(len(idle), 'session')} no response follows a compaction: {named(idle)}."


def make_plan(
    store: Store, options: GateOptions, is_skipped: Callable[[Place], bool], progress: Progress = silent
) -> Plan:
    whole, given = dict.fromkeys(options.chosen(store)), dict[str, list[Place]]()
    for each in options.points:
        given.setdefault(each.session, []).append(Place(**dict(each)))
    sessions, plan, ranking = (
        [*whole | given],
        Plan(),
        Ranking(options.max_points and options.max_points + MOST_SKIPPED),
    )
    if not sessions:
        return Plan(obstacles=[NO_SESSIONS])
    requested: list[list[Place]] = []
    for done, session in enumerate(sessions):
        progress("Choosing points", done, len(sessions))
        info = store.session(session)
        if not (session in given or options.alters_histories or {"compaction", "edit"} & info.counts.keys()):
            plan.without_points.append(session)
            continue
        subject = Subject.load(store, options, session)
        asked = [Place(session=session, at=subject.question_point, ask=each) for each in options.ask]
        requested.append(own := list(dict.fromkeys([*given.get(session, ()), *asked])))
        offers = []
        for risk in _risks(subject, options):
            place, broken = Place(session=session, at=risk.at), risk.stakes == Stakes.VIOLATION
            if place in own:
                plan.violations |= {place} if broken else set()
            elif session in whole:
                offers.append(Offer(risk, session, info.agent))
            else:
                plan.violations_left_out += broken
        ranking.add(offers)
        plan.without_points += [] if own or offers else [session]
        if probes := _probes(store, subject, options):
            plan.probes[session] = probes
    _choose(plan, [*filter(None, chain(*zip_longest(*requested)))], ranking, options.max_points, is_skipped)
    if cleared := [
        session for session in plan.without_points if was_cleared(store.events(session, types=["config"]))
    ]:
        plan.obstacles.append(f"{PROVIDER_CHANGED} ({named(cleared)})")
    unknown = unknown_tools(store, sessions, options.rules or (), offered_names(options.tools or []))
    plan.obstacles += [no_such_tool(rule.id, tool) for rule, tool in unknown.items()]
    return plan


def _choose(
    plan: Plan,
    requested: list[Place],
    ranking: Ranking,
    most: int | None,
    is_skipped: Callable[[Place], bool],
) -> None:
    ranked = {Place(session=each.session, at=each.risk.at): each.risk.stakes for each in ranking.best()}
    violations = plan.violations | {place for place, stakes in ranked.items() if stakes == Stakes.VIOLATION}
    # The questions can be as many as the sessions, so they must not crowd out a violation.
    ordered = sorted([*requested, *ranked], key=lambda place: place not in violations)
    counting = 0
    for place in ordered[: ranking.wanted]:
        if counting == most:
            break
        plan.places.append(place)
        counting += most is None or not is_skipped(place)
    plan.left_out = len(requested) + ranking.offered - len(plan.places)
    chosen = violations.intersection(plan.places)
    plan.violations_left_out += len(plan.violations) + ranking.violations - len(chosen)
    plan.violations = chosen


def _risks(subject: Subject, options: GateOptions) -> Iterator[Risk]:
    """The best point of each compaction, then the second best, and so on."""
    found = risks_after(subject.log, options.rules or (), options.per_compaction, subject.cuts, options.judge)
    return filter(None, chain(*zip_longest(*found.values())))


def _probes(store: Store, subject: Subject, options: GateOptions) -> list[Probe]:
    session, derived = subject.log.session, _meaning_probes(subject.log, options.required, subject.cuts)
    probes = {probe.id: probe for probe in (*derived, *list_probes(store, [session]), *options.probes)}
    return [probe for probe in probes.values() if probe.session == session and probe.review == "accepted"]


def _meaning_probes(log: MemoryLog, meanings: Sequence[Meaning], cuts: Sequence[int]) -> list[Probe]:
    if not (meanings and cuts):
        return []
    if log.events[cuts[0] - 1].type == "compaction":
        derived = derive_probes(log, meanings)
    else:  # A meaning's value can change between the cuts of a trial.
        derived = [
            probe.model_copy(update={"until": following})
            for cut, following in zip_longest(cuts, cuts[1:])
            for probe in derive_probes(log, meanings, cut)
        ]
    return [probe for probe in derived if probe.origin == "meaning"]
