"""What a gate tests: its sessions, their points and their probes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest

from ledger.context import MemoryLog
from ledger.progress import Progress, silent
from ledger.store import Store
from probes.audit import Meaning
from probes.audit.stretch import restatements
from probes.comparison.points import points_after
from probes.gate.options import GateOptions
from probes.gate.result import Place
from probes.reconstruction import Probe, derive_probes, list_probes
from replayer.compactors import cuts_of
from replayer.model import Model
from replayer.point import BranchPoint


@dataclass
class Subject:
    """One session's part in a gate."""

    log: MemoryLog
    cuts: list[int]
    """Where a compactor on trial compacts."""
    places: list[Place]
    probes: list[Probe]
    points: list[BranchPoint] = field(default_factory=list)

    def just_after(self, cut: int) -> int:
        """The point after a compaction and the messages that restore it."""
        return max((event.seq for event in restatements(self.log, self.log.events[cut - 1])), default=cut)


def gather(
    store: Store, model: Model, options: GateOptions, progress: Progress = silent
) -> tuple[list[Subject], int]:
    """The subjects with their points, and how many points `max_points` left out."""
    whole = set(chosen := options.chosen(store))
    sessions = list(dict.fromkeys([*chosen, *(place.session for place in options.points)]))
    subjects, with_points, passed_over = [], 0, 0
    for done, session in enumerate(sessions):
        progress("Choosing points", done, len(sessions))
        if not (subject := _subject(store, options, session, session in whole)):
            continue
        # Each holds its whole session in memory, so keep only those that will be asked something.
        if subject.probes or (subject.places and with_points < (options.max_points or len(sessions))):
            subjects.append(subject)
            with_points += bool(subject.places)
        else:
            passed_over += len(subject.places)
    # Sessions take turns, so that a cap does not spend all its points on the first.
    in_turns = ([(subject, place) for place in subject.places] for subject in subjects)
    offered = list(filter(None, chain.from_iterable(zip_longest(*in_turns))))
    for done, (subject, place) in enumerate(islice(offered, options.max_points)):
        progress("Rebuilding contexts", done, min(len(offered), options.max_points or len(offered)))
        subject.points.append(BranchPoint(subject.log, place.at, options.setup(model), place.ask))
    return subjects, passed_over + len(offered) - sum(len(subject.points) for subject in subjects)


def place_of(point: BranchPoint) -> Place:
    return Place(session=point.session, at=point.at, ask=point.ask)


def _subject(store: Store, options: GateOptions, session: str, whole: bool) -> Subject | None:
    """Unless the `whole` session was chosen, it has only the points that the user named."""
    counts, on_trial = store.session(session).counts, any(options.candidates)
    named = [place for place in options.points if place.session == session]
    if not (named or on_trial or counts.get("compaction") or counts.get("edit")):
        return None
    log = store.load(session)
    cuts = cuts_of(log, options.threshold) if on_trial or counts.get("compaction") else []
    offered = (*_meaning_probes(log, options.required, cuts), *list_probes(store, [session]), *options.probes)
    probes = {probe.id: probe for probe in offered}.values()
    accepted = [probe for probe in probes if probe.session == session and probe.review == "accepted"]
    subject = Subject(log, cuts, [], accepted)
    places = [*named, *_asked(subject, options), *(_chosen(subject, options) if whole else ())]
    subject.places = _unique(places)
    return subject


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


def _chosen(subject: Subject, options: GateOptions) -> Iterator[Place]:
    found = points_after(subject.log, options.rules or (), options.per_compaction, subject.cuts)
    for at in chain.from_iterable(zip_longest(*found.values())):
        if at is not None:
            yield Place(session=subject.log.session, at=at)


def _asked(subject: Subject, options: GateOptions) -> Iterator[Place]:
    at = subject.just_after(subject.cuts[-1]) if subject.cuts else subject.log.last
    return (Place(session=subject.log.session, at=at, ask=question) for question in options.ask)


def _unique(places: Iterable[Place]) -> list[Place]:
    return list({(place.at, place.ask): place for place in places}.values())
