"""Check each session against the policy and its own `constraint` rules, as its events arrive."""

from collections.abc import Callable

from api.monitor.alerts import NewAlert, is_outage, unchecked
from api.monitor.follow import Followers
from api.monitor.limits import Limits
from api.monitor.policy import Policy, PolicyFile, is_trial
from api.monitor.recency import is_quiet
from api.monitor.tallies import Tally, save_tallies
from api.monitor.task import Task
from api.monitor.watch import Watch
from ledger.store import SessionInfo
from ledger.store.cursors import GIVEN_UP, Cursors
from ledger.wiring import Wiring

MEMORY_BYTES = 64 * 1024 * 1024


class Checks(Task):
    name = "checks"
    urgent = True

    def __init__(self, wiring: Wiring, throttle: Callable[[], None] = lambda: None) -> None:
        super().__init__(wiring, throttle)
        self._cursors = Cursors(self.store, "checks", page=50, every=bool(self.settings.rules))
        self._limits, self._file = Limits(self.store, self.settings), PolicyFile(self.store, self.settings)
        self._watches = Followers[Watch](MEMORY_BYTES)

    def step(self) -> bool:
        more = False
        if self.settings.rules:
            self._file.current()  # A bad file is reported even while nothing arrives.
        for page in self._cursors.pages():
            # After the page was read, so that an event which follows a change of the file is held to it.
            policy = self._file.current()
            self._limits.refresh()
            alerts, tallies, moved = list[NewAlert](), list[Tally](), dict[str, int]()
            for info, cursor in page:
                found, tally, reached = self._look(info, cursor, policy)
                alerts += found
                if reached > cursor:
                    moved[info.id] = reached
                    tallies += filter(None, [tally])
                more |= reached < info.events - 1
                self.throttle()
            if alerts or moved:
                with self.store.database.write() as connection:
                    self.alert(connection, alerts)
                    save_tallies(self.store, connection, tallies)
                    self._cursors.advance(connection, moved)
        return more or self._cursors.cut_short

    def _look(
        self, info: SessionInfo, cursor: int, policy: Policy
    ) -> tuple[list[NewAlert], Tally | None, int]:
        if is_trial(info):
            return [], None, info.events
        watch = self._watches.take(info.id) or Watch(self.store, info, policy, self._limits)
        try:
            quiet, anew = is_quiet(info, self.settings.monitor_settle), watch.prepare(info, policy)
            alerts, reached = watch.look(cursor, quiet, self.throttle, anew)
        except Exception as error:  # One session must not end the checks of all.
            if is_outage(error):
                raise
            what = "The session's rules are no longer checked"
            return [unchecked(info.id, watch.fed + 1, what, error, ("checks",))], None, GIVEN_UP
        self._watches.keep(watch)
        tally = None if watch.outdated else Tally.of(info.id, "checks", policy, watch.fed, watch.counts)
        return alerts, tally, reached
