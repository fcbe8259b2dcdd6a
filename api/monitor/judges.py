"""The policy's `judge` rules, on live responses and within the day's budget.

A session's own `judge` constraints are left out: an event must not be able to start spending.
"""

from collections.abc import Callable

from api.monitor.alerts import NewAlert, is_outage, unchecked
from api.monitor.budget import budget_alert, is_paid_for, todays_account
from api.monitor.follow import Follower, Followers
from api.monitor.policy import Policy, PolicyFile, is_trial
from api.monitor.recency import RECENT, is_quiet, is_recent
from api.monitor.tallies import Tally, read_counts, save_tallies
from api.monitor.task import Task
from api.monitor.violations import violation
from ledger.clock import now
from ledger.errors import BadInput, LedgerError
from ledger.rules import Judged, Rule, mask
from ledger.store import SessionInfo
from ledger.store.cursors import GIVEN_UP, Cursors
from ledger.wiring import Wiring
from probes.asking import Inquiry
from probes.check.judge import add_judgements
from probes.check.visibility import Visibility
from probes.options import Options
from probes.work import Work

SLICE = 50
"""New events for one look, so that one session's calls do not hold up the others."""
MEMORY_BYTES = 32 * 1024 * 1024


class Judges(Task):
    """`Runs` calls it between jobs, so that only one of the two spends at a time."""

    name = "judges"

    def __init__(self, wiring: Wiring, throttle: Callable[[], None] = lambda: None) -> None:
        super().__init__(wiring, throttle)
        self._cursors = Cursors(self.store, "judges", page=10, every=True)
        self._file = PolicyFile(self.store, self.settings)
        self._followers = Followers[Follower](MEMORY_BYTES)

    def step(self) -> bool:
        if not (self.settings.rules and any(rule.judge for rule in self._file.current().rules)):
            return False
        more = False
        for page in self._cursors.pages():
            policy = self._file.current()
            for info, cursor in page:
                alerts, tallies, reached = self._look(info, cursor, policy)
                if alerts or reached > cursor:
                    with self.store.database.write() as connection:
                        self.alert(connection, alerts)
                        save_tallies(self.store, connection, tallies)
                        self._cursors.advance(connection, {info.id: reached})
                    more |= reached < info.events
                self.throttle()
        return more or self._cursors.cut_short

    def _look(
        self, info: SessionInfo, cursor: int, policy: Policy
    ) -> tuple[list[NewAlert], list[Tally], int]:
        if is_trial(info) or info.date < now(-RECENT.total_seconds()) or not self._is_paid_for(info):
            return [], [], info.events
        try:
            due, reached = self._due(info, cursor, policy)
            live = [each for each in due if is_recent(info, each.response.events[0])]
            alerts, tallies = self._judge(info, live, policy) if live else ([], [])
        except Exception as error:  # One session must not end the judging of all.
            if is_outage(error):
                raise
            what = "The session's judge rules are no longer checked"
            return [unchecked(info.id, cursor + 1, what, error, ("judges",))], [], GIVEN_UP
        return alerts, tallies, reached

    def _due(self, info: SessionInfo, cursor: int, policy: Policy) -> tuple[list[Judged], int]:
        """The complete responses past the cursor, and the cursor that follows them."""
        follower = self._followers.take(info.id) or Follower(self.store, info, policy)
        follower.prepare(info, policy)
        end = min(max(cursor, follower.fed) + SLICE, info.events)
        due = [judged for judged, _ in follower.settled(end, self.throttle) if judged.response.seq > cursor]
        for judged, complete in follower.unsettled(is_quiet(info, self.settings.monitor_settle)):
            if judged.response.seq > cursor and complete:
                due.append(judged)
            elif judged.response.seq > cursor:
                end = judged.response.at
        self._followers.keep(follower)
        return due, end

    def _judge(
        self, info: SessionInfo, due: list[Judged], policy: Policy
    ) -> tuple[list[NewAlert], list[Tally]]:
        rules = [rule for rule in policy.rules if rule.judge and due[0].position.rules.get(rule.id) is rule]
        alerts = self._ask(due, rules) if rules else []
        counts, visibility = read_counts(self.store, info.id, "judges"), Visibility(self.store, info.id)
        for judged in due:
            alerts += [violation(info, judged, *each) for each in counts.add(judged, rules, visibility.cause)]
        return alerts, [Tally.of(info.id, "judges", policy, due[-1].response.seq, counts)]

    def _ask(self, due: list[Judged], rules: list[Rule]) -> list[NewAlert]:
        """Add the findings to the responses. An alert says, once a day, why some are missing."""
        first = due[0].response.events[0]
        try:
            inquiry = self._inquiry()
            add_judgements(inquiry, due, rules)
            if (usage := inquiry.usage()).out_of_budget:
                return [budget_alert(first.session, first.seq)]
            why = "; ".join(usage.error_causes[:1])
        except LedgerError as error:  # A wrong model or key is not this session's fault, and can be mended.
            if is_outage(error):
                raise
            why = str(error)
        if all(rule.id in judged.findings for judged in due for rule in rules):
            return []
        why = mask(why, due[0].position.rules.values())
        alert = unchecked(first.session, first.seq, "Judge rules were not checked", why, ())
        return [alert._replace(key=("judges", now()[:10]))]

    def _inquiry(self) -> Inquiry:
        settings = self.settings
        if not (settings.monitor_model or self.wiring.settings.model):
            raise BadInput("they need a model; set TURNLEDGER_MONITOR_MODEL or TURNLEDGER_MODEL")
        options = Options(
            model=settings.monitor_model,
            max_calls=settings.monitor_daily_calls,
            max_cost=settings.monitor_daily_cost,
        )
        return Inquiry(Work(self.wiring, options, account=todays_account()).sampler)

    def _is_paid_for(self, info: SessionInfo) -> bool:
        labels = self.settings.monitor_labels
        return not labels or is_paid_for(list(self.store.events(info.id, types=["session"])), labels)
