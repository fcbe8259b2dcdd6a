"""Count a session again after the policy changed, an upgrade or an erasure. It raises no alert."""

import logging
import time
from collections.abc import Callable

from sqlalchemy import select

from api.monitor.alerts import is_outage
from api.monitor.limits import Limits
from api.monitor.policy import Policy, is_trial, stored_policy
from api.monitor.tallies import Tally, save_tallies, tallies
from api.monitor.task import Task
from api.monitor.watch import Watch
from ledger.store.browse import length_of
from ledger.store.cursors import GIVEN_UP, cursors
from ledger.wiring import Wiring

PAGE = 50
SWEEP_SECONDS = 60

logger = logging.getLogger("turnledger")


class Recounts(Task):
    name = "recounts"

    def __init__(self, wiring: Wiring, throttle: Callable[[], None] = lambda: None) -> None:
        super().__init__(wiring, throttle)
        self._after, self._next_sweep, self._digest = "", 0.0, ""
        self._passed_over: set[str] = set()

    def step(self) -> bool:
        policy = stored_policy(self.store)
        if policy.digest != self._digest:
            self._after, self._next_sweep, self._digest, self._passed_over = "", 0.0, policy.digest, set()
        if time.monotonic() < self._next_sweep:
            return False
        sessions = self._stale(policy)
        found = [
            tally
            for each in sessions
            if each not in self._passed_over and (tally := self._count(each, policy))
        ]
        if found:
            with self.store.database.write() as connection:
                save_tallies(self.store, connection, found)
        self._after = sessions[-1] if sessions else ""
        if not sessions:
            self._next_sweep = time.monotonic() + SWEEP_SECONDS
        return bool(sessions)

    def _stale(self, policy: Policy) -> list[str]:
        """Sessions whose checks have come further than their counts under this policy."""
        counted = select(tallies.c.session).where(
            tallies.c.session == cursors.c.id,
            tallies.c.task == "checks",
            tallies.c.policy == policy.digest,
            tallies.c.events >= cursors.c.seq,
        )
        query = select(cursors.c.id).where(
            cursors.c.task == "checks",
            cursors.c.id > self._after,
            cursors.c.seq < GIVEN_UP,
            ~counted.exists(),
            length_of(cursors.c.id) > 0,
        )
        with self.store.database.read() as connection:
            return list(connection.scalars(query.order_by(cursors.c.id).limit(PAGE)))

    def _count(self, session: str, policy: Policy) -> Tally | None:
        try:
            info = self.store.session(session)
            if (policy.rules or "constraint" in info.counts) and not is_trial(info):
                watch = Watch(self.store, info, policy, Limits(self.store, self.settings))
                watch.prepare(info, policy)
                watch.look(info.events, True, self.throttle)
                return Tally.of(session, "checks", policy, watch.fed, watch.counts)
        except Exception as error:  # One session must not end the counts of all.
            if is_outage(error):
                raise
            logger.warning("session %r is left out of the fleet's counts: %s", session, error)
        self._passed_over.add(session)
        return None
