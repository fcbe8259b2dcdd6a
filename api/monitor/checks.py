"""Check each session's `constraint` rules as its events arrive."""

from collections import OrderedDict
from collections.abc import Callable

from api.monitor.alerts import NewAlert, is_outage, unchecked
from api.monitor.limits import Limits
from api.monitor.recency import is_quiet
from api.monitor.task import Task
from api.monitor.watch import Watch
from ledger.store import SessionInfo
from ledger.store.cursors import GIVEN_UP, Cursors
from ledger.wiring import Wiring

MEMORY_BYTES = 64 * 1024 * 1024


class Checks(Task):
    name = "checks"

    def __init__(self, wiring: Wiring, throttle: Callable[[], None] = lambda: None) -> None:
        super().__init__(wiring, throttle)
        self._cursors = Cursors(self.store, "checks", page=50)
        self._limits = Limits(self.store, self.settings)
        self._watches = OrderedDict[str, Watch]()
        self._size = 0

    def step(self) -> bool:
        more = False
        for page in self._cursors.pages():
            self._limits.refresh()
            drafts, moved = list[NewAlert](), dict[str, int]()
            for info, cursor in page:
                found, reached = self._look(info, cursor)
                drafts += found
                moved |= {info.id: reached} if reached > cursor else {}
                more |= reached < info.events - 1
                self.throttle()
            if drafts or moved:
                with self.store.database.write() as connection:
                    self.alert(connection, drafts)
                    self._cursors.advance(connection, moved)
        return more or self._cursors.cut_short

    def _look(self, info: SessionInfo, cursor: int) -> tuple[list[NewAlert], int]:
        if watch := self._watches.pop(info.id, None):
            self._size -= watch.size
        watch = watch or Watch(self.store, info, self._limits)
        try:
            found = watch.look(info, cursor, is_quiet(info, self.settings.monitor_settle), self.throttle)
        except Exception as error:  # One session must not end the checks of all.
            if is_outage(error):
                raise
            what = "The session's rules are no longer checked"
            return [unchecked(info.id, watch.fed + 1, what, error, ("checks",))], GIVEN_UP
        self._watches[info.id] = watch
        self._size += watch.size
        while self._size > MEMORY_BYTES and len(self._watches) > 1:
            self._size -= self._watches.popitem(last=False)[1].size
        return found
