"""The size of the ledger, and what did not make it in."""

from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily as Gauge

from ledger.store.rejects import count_rejects
from ledger.wiring import Wiring

SESSIONS_PER_READ = 1000


def collect(wiring: Wiring) -> Iterator[Metric]:
    sessions = events = gaps = 0
    after = ""
    while page := wiring.store.sessions(after, SESSIONS_PER_READ):
        after = page[-1].id
        sessions += len(page)
        events += sum(session.events for session in page)
        gaps += sum(session.gaps for session in page)
    yield Gauge("turnledger_sessions", "Sessions in the ledger.", sessions)
    yield Gauge("turnledger_events", "Events in the ledger.", events)
    yield Gauge("turnledger_gaps", "Events that a producer numbered and that have not arrived.", gaps)
    rejects = count_rejects(wiring.store.database)
    yield Gauge("turnledger_rejects", "Invalid events from NATS that are kept for inspection.", rejects)
