"""Find the repeats in stored sessions and transcript files, with a model or without."""

from ledger.selection import Filter, moment
from ledger.store import Store
from ledger.store.profiles import infos
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.repeats.merging import Paraphrases, merged, request_for
from probes.repeats.options import RepeatsOptions
from probes.repeats.ranking import groups_of, ranked, repeats_of
from probes.repeats.reading import Reading
from probes.repeats.result import Repeats
from probes.work import Work
from replayer.estimate import Estimate, estimate


def run(options: RepeatsOptions, work: Work) -> Repeats:
    reading = _read(options, work)
    notes = [*options.targets.warnings] if options.targets else []
    if not options.calls_model:
        return _result(reading, _by_wording(reading), options.limit, bool(options.targets), notes)
    inquiry, groups = Inquiry(work.sampler), _for_model(reading)
    for project, candidates in groups.items():
        if unseen := len(candidates) - request_for(candidates, work.sampler.model.window)[1]:
            notes.append(
                f"{unseen:,} lesser remarks of {project or 'no project'} were not shown to the model."
            )
        groups[project] = list(merged(inquiry, candidates))
    result = _result(reading, groups, options.limit, bool(options.targets), notes)
    return result.model_copy(update=dict(inquiry.usage()))


def estimate_repeats(options: RepeatsOptions, work: Work) -> Estimate | Repeats:
    if not options.calls_model:
        return run(options, work)
    projects, window = _for_model(_read(options, work)).values(), work.sampler.model.window
    return estimate(work.sampler, ((request_for(groups, window)[0], 1) for groups in projects))


def recent_repeats(
    store: Store,
    project: str | None = None,
    sessions: int = 200,
    limit: int = 5,
    chosen: Filter | None = None,
) -> Repeats:
    """Of the latest sessions only, so that a page need not wait. It reads no file and calls no model."""
    reading = Reading(project)
    selected = (
        infos(store, [each.id for each in chosen.select(store)]) if chosen is not None else store.sessions()
    )
    wanted = (info for info in selected if not info.parent and (not project or info.in_project(project)))
    for info in sorted(wanted, key=lambda info: info.date)[-sessions:]:
        reading.add_stored(store, info)
    return _result(reading, _by_wording(reading), limit, False, [])


def _read(options: RepeatsOptions, work: Work) -> Reading:
    reading = Reading(options.project, moment(options.since) if options.since else None)
    targets = options.targets
    files = [*targets.files, *targets.found] if targets else []
    stored = (
        list(map(work.store.session, options.chosen(work.store))) if options.all or options.sessions else []
    )
    # A fork comes after the session that it copies.
    for done, info in enumerate(sorted(stored, key=lambda info: bool(info.forked_from))):
        work.progress("Reading", done, len(stored) + len(files))
        reading.add_stored(work.store, info)
    for done, file in enumerate(files, len(stored)):
        work.progress("Reading", done, len(stored) + len(files))
        for log in targets.read(file):
            reading.add_log(log)
    return reading


def _by_wording(reading: Reading) -> dict[str | None, list[Paraphrases]]:
    return {project: groups_of(remarks, least=2) for project, remarks in reading.remarks.items()}


def _for_model(reading: Reading) -> dict[str | None, list[Paraphrases]]:
    """Also what was said once, which may be a paraphrase."""
    comparable = (project for project in reading.remarks if len(reading.sessions[project]) > 1)
    return {
        project: groups for project in comparable if (groups := groups_of(reading.remarks[project], least=1))
    }


def _result(
    reading: Reading,
    groups: dict[str | None, list[Paraphrases]],
    limit: int,
    read_files: bool,
    notes: list[str],
) -> Repeats:
    found = [repeat for project in groups for repeat in repeats_of(project, groups[project])]
    return Repeats(
        items=ranked(found, limit, read_files),
        total=len(found),
        sessions=sum(map(len, reading.sessions.values())),
        projects=sum(len(sessions) > 1 for sessions in reading.sessions.values()),
        warnings=notes,
    )


def _merged_in_the_ledger(options: RepeatsOptions, result: Repeats) -> Repeats | None:
    """Files leave no trace, and a run without a model is quick to repeat."""
    if not options.model or (options.targets and (options.targets.files or options.targets.found)):
        return None
    unread = {"written": None, "written_in": None, "evidence": None}
    return result.model_copy(update={"items": [item.model_copy(update=unread) for item in result.items]})


REPEATS = Analysis(
    name="repeats",
    title="Repeats",
    summary="Find what you keep having to tell your agent, and the line to write down. "
    "Only --model calls a model.",
    route="/repeats",
    options=RepeatsOptions,
    result=Repeats,
    run=run,
    estimate=estimate_repeats,
    without_model="read",
    to_keep=_merged_in_the_ledger,
)
