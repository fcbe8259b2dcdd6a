"""Count each rule's passes and failures over sessions, and list the violations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ledger.progress import Progress, silent
from ledger.rules import Judged, Rule, quote
from ledger.store import Store
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.check.counts import Counts, GroupCounts, SessionCounts
from probes.check.coverage import Unread, absent_argument, unknown_tools
from probes.check.judge import estimate_judging
from probes.check.options import RuleOptions
from probes.check.result import CheckGroup, CheckReport, RuleResult, SrdReply, Violation
from probes.check.sessions import each_session, judged_responses
from probes.check.visibility import Cause, Visibility
from probes.groups import groups_of, unused_names
from probes.work import Work
from replayer.estimate import Estimate
from replayer.sampler import Sampler
from replayer.usage import Usage

QUOTED = 200
"""How many violations of each rule carry a quote. The rest are listed without."""
NO_RULES = "Nothing was checked: no session has a constraint in force. Give rules or a preset."


def check(
    store: Store,
    sessions: Sequence[str],
    rules: Sequence[Rule] = (),
    sampler: Sampler | None = None,
    progress: Progress = silent,
    by: Sequence[str] = (),
) -> CheckReport:
    """Judge responses by `rules` and their session's own constraints. `sampler` serves `judge` rules."""
    tally, inquiry = _Tally(rules), Inquiry(sampler) if sampler else None
    groups = [
        (_GroupTally(key, GroupCounts(tally.rules)), ids) for key, ids in groups_of(store, sessions, by)
    ]
    group_of = {session: group for group, members in groups for session in members}
    for session, responses in each_session(store, sessions, rules, inquiry, progress):
        tally.add(session, responses, Visibility(store, session), group_of.get(session))
    unbroken = (each.rule for each in tally.rules.values() if not each.violations)
    unknown = unknown_tools(store, sessions, unbroken)
    toolless = [rule.id for rule in unknown if not rule.reply]
    notes = [each.why_undecided(sampler) for each in tally.rules.values() if each.counts.undecided]
    totals = [group.result(toolless) for group, _ in groups]
    notes += unused_names(totals)
    results = []
    for each in tally.rules.values():
        results.append(result := each.result(unknown.get(each.rule)))
        if result.tested and not result.fail:
            result.absent_argument = absent_argument(store, sessions, each.rule)
    return CheckReport(
        **dict(inquiry.usage() if inquiry else Usage()),
        sessions=len(sessions),
        responses=tally.responses,
        rules=results,
        srd=len(tally.srd),
        srd_replies=tally.srd,
        unread=Unread.of(store, sessions),
        notes=notes if tally.rules else [NO_RULES],
        groups=totals if by else None,
    )


def run(options: RuleOptions, work: Work) -> CheckReport:
    judge = work.sampler if options.calls_model else None
    return check(work.store, options.chosen(work.store), options.all_rules, judge, work.progress, options.by)


def estimate_judge(options: RuleOptions, work: Work) -> Estimate:
    if not options.calls_model:
        nothing = dict.fromkeys(("calls", "tokens", "input_tokens", "output_tokens", "cost", "max_cost"), 0)
        return Estimate(model="no model", notes=["No rule needs a model."], **nothing)
    sessions, rules = options.chosen(work.store), options.all_rules
    responses = (each for session in sessions for each in judged_responses(work.store, session, rules))
    return estimate_judging(work.sampler, responses)


@dataclass
class _RuleTally:
    rule: Rule
    counts: Counts = field(default_factory=Counts)
    violations: list[Violation] = field(default_factory=list)

    def result(self, unknown_tool: str | None) -> RuleResult:
        counts = self.counts
        return RuleResult.model_construct(
            **self.rule.model_dump(include={"id", "kind", "text"}),
            passed=counts.passed,
            fail=counts.fail,
            na=counts.na,
            tested=0 if unknown_tool and not self.rule.reply else counts.tested,
            unknown_tool=unknown_tool,
            unverified=counts.unverified,
            undecided=counts.undecided,
            causes=counts.causes,
            violations=self.violations,
        )

    def why_undecided(self, sampler: Sampler | None) -> str:
        if not self.rule.judge:
            why = "it has no `reply`, `call` or `judge`"
        elif sampler is None:
            why = "it needs a model; give --model"
        else:
            why = "the judge failed, ran out of budget, or quoted words that the response does not hold"
        return f"Rule {self.rule.id!r} is undecided on {self.counts.undecided:,} response(s): {why}."


@dataclass
class _GroupTally:
    key: dict[str, str | None]
    counts: GroupCounts
    responses: int = 0
    srd: int = 0

    def result(self, toolless: Iterable[str]) -> CheckGroup:
        sessions, rules = self.counts.sessions, self.counts.rates(toolless)
        return CheckGroup(
            key=self.key, sessions=sessions, responses=self.responses, rules=rules, srd=self.srd
        )


class _Tally:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = {(rule.id, rule.kind): _RuleTally(rule) for rule in rules}
        self.responses = 0
        self.srd: list[SrdReply] = []

    def add(
        self, session: str, responses: Iterable[Judged], visibility: Visibility, group: _GroupTally | None
    ) -> None:
        counts, earlier, earlier_srd = SessionCounts(), self.responses, len(self.srd)
        in_force, rules = None, list[Rule]()
        for judged in responses:
            self.responses += 1
            if judged.position.rules is not in_force:
                in_force = judged.position.rules
                rules = [*in_force.values(), *judged.position.exempt.values()]
                self.rules |= {key: _RuleTally(r) for r in rules if (key := (r.id, r.kind)) not in self.rules}
            if broken := counts.add(judged, rules, visibility.cause):
                self._list(session, judged, broken)
        for key, each in counts.rules.items():
            self.rules[key].counts.add(each)
        if group:
            group.counts.add(session, counts.rules)
            group.responses += self.responses - earlier
            group.srd += len(self.srd) - earlier_srd

    def _list(self, session: str, judged: Judged, broken: list[tuple[Rule, Cause]]) -> None:
        for rule, cause in broken:
            violations, finding = self.rules[rule.id, rule.kind].violations, judged.findings[rule.id]
            quotable = len(violations) < QUOTED and (finding.text or finding.tool)
            words = quote(finding, judged.position.rules.values()) if quotable else None
            violations.append(Violation(session, judged.response.seq, cause, words))
        if judged.srd:
            self.srd.append(
                SrdReply(
                    session,
                    judged.response.seq,
                    tuple(rule.id for rule, _ in broken if rule.kind == "omission"),
                )
            )


CHECK = Analysis(
    name="check",
    title="Check",
    summary="Judge recorded responses against rules, and against each session's own constraints.",
    route="/checks",
    options=RuleOptions,
    result=CheckReport,
    run=run,
    estimate=estimate_judge,
    without_model="read",
    to_keep=lambda _, result: result if result.model else None,  # Any other is quick to repeat.
)
