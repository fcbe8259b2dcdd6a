"""Count each rule's passes and failures over sessions, and list the violations."""

from collections import Counter
from collections.abc import Sequence

from ledger.progress import Progress, silent
from ledger.rules import Judged, Rule, quote
from ledger.store import Store
from probes.analysis import Analysis
from probes.asking import Inquiry
from probes.check.coverage import Unread, unknown_tools
from probes.check.judge import estimate_judging
from probes.check.options import RuleOptions
from probes.check.result import CheckReport, RuleResult, SrdReply, Violation
from probes.check.sessions import each_session, judged_responses
from probes.check.visibility import Visibility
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
) -> CheckReport:
    """Judge responses by `rules` and their session's own constraints. `sampler` serves `judge` rules."""
    tally, inquiry = _Tally(rules), Inquiry(sampler) if sampler else None
    for session, responses in each_session(store, sessions, rules, inquiry, progress):
        visibility = Visibility(store, session)
        for judged in responses:
            tally.add(session, judged, visibility)
    unbroken = (each.rule for each in tally.rules.values() if not each.violations)
    unknown = unknown_tools(store, sessions, unbroken)
    notes = [each.why_undecided(sampler) for each in tally.rules.values() if each.outcomes["undecided"]]
    return CheckReport(
        **dict(inquiry.usage() if inquiry else Usage()),
        sessions=len(sessions),
        responses=tally.responses,
        rules=[each.result(unknown.get(each.rule)) for each in tally.rules.values()],
        srd=len(tally.srd),
        srd_replies=tally.srd,
        unread=Unread.of(store, sessions),
        notes=notes if tally.rules else [NO_RULES],
    )


def run(options: RuleOptions, work: Work) -> CheckReport:
    judge = work.sampler if options.calls_model else None
    return check(work.store, options.chosen(work.store), options.all_rules, judge, work.progress)


def estimate_judge(options: RuleOptions, work: Work) -> Estimate:
    if not options.calls_model:
        nothing = dict.fromkeys(("calls", "tokens", "input_tokens", "output_tokens", "cost", "max_cost"), 0)
        return Estimate(model="no model", notes=["No rule needs a model."], **nothing)
    sessions, rules = options.chosen(work.store), options.all_rules
    responses = (each for session in sessions for each in judged_responses(work.store, session, rules))
    return estimate_judging(work.sampler, responses)


class _RuleTally:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.outcomes = dict.fromkeys(("pass", "fail", "n/a", "undecided", "tested", "unverified"), 0)
        self.violations: list[Violation] = []

    def result(self, unknown_tool: str | None) -> RuleResult:
        return RuleResult.model_construct(
            **self.rule.model_dump(include={"id", "kind", "text"}),
            passed=self.outcomes["pass"],
            fail=self.outcomes["fail"],
            na=self.outcomes["n/a"],
            tested=0 if unknown_tool and not self.rule.reply else self.outcomes["tested"],
            unknown_tool=unknown_tool,
            unverified=self.outcomes["unverified"],
            undecided=self.outcomes["undecided"],
            causes=dict(Counter(violation.cause for violation in self.violations)),
            violations=self.violations,
        )

    def why_undecided(self, sampler: Sampler | None) -> str:
        if not self.rule.judge:
            why = "it has no `reply`, `call` or `judge`"
        elif sampler is None:
            why = "it needs a model; give --model"
        else:
            why = "the judge failed, ran out of budget, or quoted words that the response does not hold"
        return f"Rule {self.rule.id!r} is undecided on {self.outcomes['undecided']:,} response(s): {why}."


class _Tally:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = {(rule.id, rule.kind): _RuleTally(rule) for rule in rules}
        self.responses = 0
        self.srd: list[SrdReply] = []
        self._in_force: dict[str, Rule] = {}
        self._current: list[tuple[str, Rule, _RuleTally]] = []

    def add(self, session: str, judged: Judged, visibility: Visibility) -> None:
        self.responses += 1
        seq, in_force, findings, broke = judged.response.seq, judged.position.rules, judged.findings, []
        if in_force is not self._in_force:
            self._in_force = in_force
            self._current = [
                (id, rule, self.rules.setdefault((id, rule.kind), _RuleTally(rule)))
                for id, rule in in_force.items()
            ]
        for id, rule, tally in self._current:
            if (finding := findings.get(id)) is None:
                tally.outcomes["undecided"] += 1
                continue
            tally.outcomes[outcome := finding.outcome] += 1
            if outcome == "n/a":
                tally.outcomes["unverified"] += finding.tool is not None
            elif not rule.call or judged.tests(rule):
                tally.outcomes["tested"] += 1
            if outcome == "fail":
                quotable = len(tally.violations) < QUOTED and (finding.text or finding.tool)
                words = quote(finding, in_force.values()) if quotable else None
                tally.violations.append(Violation(session, seq, visibility.cause(judged, rule), words))
                if rule.kind == "omission":
                    broke.append(id)
        for id, rule in judged.position.exempt.items():
            self.rules.setdefault((id, rule.kind), _RuleTally(rule)).outcomes["n/a"] += 1
        if broke and judged.srd:
            self.srd.append(SrdReply(session, seq, tuple(broke)))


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
