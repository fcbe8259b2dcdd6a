"""The overview against the session list in real Chromium, on 20,000 sessions that the monitor has read.

One in ten breaks a rule, and one in a hundred loses an instruction in a compaction.
"""

import statistics
import tempfile
from collections.abc import Iterator
from unittest.mock import patch

from api.monitor.audits import Audits
from api.monitor.checks import Checks
from benchmarks.fleet import FLEET, POLICY, fleet_events, write_rules
from benchmarks.monitor import catch_up
from benchmarks.pages import RUNS, first_visit, opening
from benchmarks.pipeline import serving
from benchmarks.report import Row, seconds
from benchmarks.workload import fill
from ledger.clock import now
from ledger.codec import Json
from ledger.settings import Settings
from ledger.wiring import Wiring
from tests.support.browser import chromium, watched_page
from tests.support.events import assistant, event, in_session, user


def losses(sessions: int) -> Iterator[Json]:
    for number in range(0, sessions, 100):
        said = (
            user("Never touch migrations/."),
            event("compaction", summary="A refund was made."),
            assistant("Ok"),
        )
        yield from (each | {"time": now(-number * 300)} for each in in_session(f"s{number}", *said))


def measure(sessions: int = FLEET) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        url, rules = f"sqlite:///{folder}/ledger.db", write_rules(folder, POLICY[:2])
        wiring = Wiring(Settings(db=url))
        with wiring.store as store, patch.dict("os.environ", TURNLEDGER_RULES=rules):
            fill(store, fleet_events(sessions))
            fill(store, losses(sessions))
            catch_up(Checks(wiring))
            catch_up(Audits(wiring))
        with (
            serving(url, nats="off", search_index="off", monitor="false") as server,
            chromium() as browser,
            watched_page(browser, server.url) as page,
        ):
            opening(page, "/search")  # Fonts and scripts, which the first of the two would pay for.
            (listed, _), (opened, filled) = first_visit(page, "/"), first_visit(page, "/overview")
            assert page.locator("#findings .opener, #violations .opener").count() == 10
            assert page.locator("#rates a.cell").count()
            title = f"Overview of {sessions:,} sessions"
            yield Row(f"{title}, first visit", opened, "seconds", ("the session list", listed), at_most=2)
            yield Row(f"{title}: its table and repeats follow", filled, "seconds")
            for name, take in (
                ("opens", lambda path: opening(page, path)),
                ("the server's part", lambda path: seconds(server.http.get, path)),
            ):
                pairs = [(take("/"), take("/overview")) for _ in range(RUNS)]
                listed, opened = map(statistics.median, zip(*pairs, strict=True))
                yield Row(f"{title}: {name}", opened, "seconds", ("the session list", listed), at_most=2)
