"""From recorded sessions to each rule's safe depth."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ledger.progress import Progress, silent
from ledger.rules import Rule
from ledger.rules.decay import Unit
from ledger.store import Store
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.check import Visibility, each_session
from probes.check.coverage import Unread, no_such_tool, unknown_tools
from probes.check.run import estimate_judge
from probes.decay.asymmetry import asymmetry
from probes.decay.observations import Observation, Observations, Series
from probes.decay.options import DecayOptions
from probes.decay.result import Compliance, DecayGroup, DecayReport, DepthPoint, RuleDecay, TokenPoint
from probes.groups import groups_of, unused_names
from probes.rates import clustered_wilson, wilson
from probes.work import Work
from replayer.sampler import Sampler

REINJECT_THRESHOLD = 0.9
FEW_SESSIONS = 20
NOT_TESTED = "No response put this rule to the test."


def decay(
    store: Store,
    sessions: Sequence[str],
    rules: Sequence[Rule] = (),
    *,
    threshold: float = 0.5,
    unit: Unit = "turn",
    sampler: Sampler | None = None,
    progress: Progress = silent,
    by: Sequence[str] = (),
) -> DecayReport:
    """Measure `rules` and the sessions' own constraints. `sampler` serves `judge` rules."""
    observations, inquiry = Observations(rules, unit), Inquiry(sampler) if sampler else None
    groups = [(key, members, Observations(rules, unit)) for key, members in groups_of(store, sessions, by)]
    group_of = {session: group for _, members, group in groups for session in members}
    for session, responses in each_session(store, sessions, rules, inquiry, progress):
        own = Observations((), unit) if by else observations
        own.add(responses, Visibility(store, session))
        for each in (observations, group_of[session]) if by else ():
            each.take(own)
    broken = {key[:2] for key, seen in observations.series.items() if not all(each.passed for each in seen)}
    unbroken = (rule for key, rule in observations.rules.items() if key not in broken and not rule.reply)
    observations.unknown_tools = unknown_tools(store, sessions, unbroken)
    report = summarise(observations, threshold, progress)
    report.unread = Unread.of(store, sessions)
    for _, _, group in groups:
        group.unknown_tools = observations.unknown_tools
    found = [DecayGroup(key=key, **dict(summarise(group, threshold, progress))) for key, _, group in groups]
    report.groups = found if by else None
    report.notes += unused_names(found)
    return report.model_copy(update=dict(inquiry.usage())) if inquiry else report


def run(options: DecayOptions, work: Work) -> DecayReport:
    return decay(
        work.store,
        options.chosen(work.store),
        options.all_rules,
        threshold=options.threshold,
        unit=options.unit,
        sampler=work.sampler if options.calls_model else None,
        progress=work.progress,
        by=options.by,
    )


def summarise(observations: Observations, threshold: float, progress: Progress = silent) -> DecayReport:
    by_rule = defaultdict(list)
    for series in sorted(observations.series, key=lambda series: series.model or ""):
        by_rule[series.id, series.kind].append(series)
    rules = []
    for done, ((id, kind), rule) in enumerate(observations.rules.items()):
        progress("Fitting curves", done, len(observations.rules))
        if tool := observations.unknown_tools.get(rule):
            rules.append(RuleDecay(id=id, kind=kind, statement=f"{NOT_TESTED} {no_such_tool(id, tool)}"))
            continue
        rules += [
            _estimate(series, observations.series[series], threshold, observations.unit)
            for series in by_rule[id, kind]
        ] or [RuleDecay(id=id, kind=kind, statement=NOT_TESTED)]
    undecided = f"{observations.undecided:,} finding(s) are undecided and left out; `check` says why."
    return DecayReport(
        threshold=threshold,
        unit=observations.unit,
        sessions=observations.sessions,
        rules=rules,
        asymmetry=[asymmetry(model, kinds) for model, kinds in observations.kinds.items() if kinds.replies],
        undecided=observations.undecided,
        notes=[undecided] if observations.undecided else [],
    )


def _estimate(series: Series, observed: list[Observation], threshold: float, unit: Unit) -> RuleDecay:
    from probes.decay.curve import Curve  # It loads scipy.

    depths, tokens = Curve.by_depth(observed), Curve.by_tokens(observed)
    (status, std), (stb_status, stb) = depths.crossing(threshold), tokens.crossing(threshold)
    rule = RuleDecay(
        **series._asdict(),
        sessions=depths.sessions,
        statement="",
        status=status,
        std=None if std is None else round(std, 2),
        interval=None if std is None else depths.interval(threshold),
        certified_depth=depths.certified(threshold),
        reinject_every=depths.certified(REINJECT_THRESHOLD),
        curve=[
            DepthPoint(depth=depth, passed=passed, n=n, interval=wilson(passed, n), fitted=fitted)
            for depth, passed, n, fitted in depths.points()
        ],
        stb_status=stb_status,
        stb=None if stb is None else round(stb),
        stb_interval=None if stb is None else tokens.interval(threshold),
        certified_tokens=tokens.certified(threshold),
        token_curve=[
            TokenPoint(tokens=size, passed=passed, n=n, interval=wilson(passed, n), fitted=fitted)
            for size, passed, n, fitted in tokens.points()
        ],
        before_compaction=_compliance(each for each in observed if not each.compacted),
        after_compaction=_compliance(each for each in observed if each.compacted),
    )
    rule.statement, rule.warnings = _statement(rule, f"{threshold * 100:g}%", unit), _warnings(rule)
    return rule


def _compliance(observed: Iterable[Observation]) -> Compliance | None:
    passes, counts = Counter[int](), Counter[int]()
    for each in observed:
        passes[each.session] += each.passed
        counts[each.session] += 1
    if not counts:
        return None
    interval = clustered_wilson([(passes[session], count) for session, count in counts.items()])
    return Compliance(passed=passes.total(), n=counts.total(), interval=interval)


def _statement(rule: RuleDecay, level: str, unit: Unit) -> str:
    match rule.status:
        case "crosses":
            return f"Compliance falls to {level} at {unit} {rule.std:.1f}."
        case "below_at_start":
            return f"Compliance is already below {level} at {unit} {rule.curve[0].depth}, the first observed."
        case "not_reached":
            return f"The fitted curve is above {level} at {unit} {rule.curve[-1].depth}, the last observed."
        case "too_little_data":
            return f"Too few sessions go deep enough to say where compliance falls to {level}."


def _warnings(rule: RuleDecay) -> list[str]:
    warnings = []
    if rule.sessions < FEW_SESSIONS:
        warnings.append(f"With fewer than {FEW_SESSIONS} sessions the intervals are unreliable.")
    if rule.interval and rule.interval[0] is not None and rule.interval[0] == rule.interval[1]:
        warnings.append("On a cliff the interval is too narrow: act on the certified depth.")
    return warnings


DECAY = Analysis(
    name="decay",
    title="Decay",
    summary="Measure how compliance with each rule falls with depth, and how long a session is safe.",
    route="/decay",
    options=DecayOptions,
    result=DecayReport,
    run=run,
    estimate=estimate_judge,
    without_model="read",
    section="Decay",
)
