"""What `/metrics` reports, of this process and of the ledger."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, get_args

from prometheus_client import REGISTRY, Counter, Metric
from prometheus_client.core import CounterMetricFamily
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector
from sqlalchemy import Column, Connection, func, select

from api.broker import broker_status
from api.monitor.alerts import Delivery, Kind, alerts
from api.monitor.budget import spent_today
from api.monitor.followups import State, followups
from api.monitor.policy import Policy, stored_policy
from ledger.errors import LedgerError, Unavailable
from ledger.store import Receipt
from ledger.store.cursors import Cursors
from ledger.store.rejects import count_rejects
from ledger.wiring import Wiring
from probes.jobs import State as JobState
from probes.jobs import jobs
from replayer.samples import spent

logger = logging.getLogger("turnledger")

RECEIVED = Counter("turnledger_received_events", "Events that this replica handled.", ["outcome"])
SESSIONS_PER_READ = 1000
MAX_RULE_LABELS, MAX_AGENT_LABELS = 100, 20


def count_receipt(receipt: Receipt) -> None:
    RECEIVED.labels("stored").inc(receipt.stored)
    RECEIVED.labels("duplicate").inc(receipt.duplicates)
    RECEIVED.labels("rejected").inc(len(receipt.rejected))


@dataclass
class Scrape(Collector):
    wiring: Wiring

    def collect(self) -> Iterator[Metric]:
        """A source that fails is marked as down. The others still report, since an outage needs them most."""
        yield from REGISTRY.collect()
        up = Gauge("turnledger_source_up", "Whether its metrics could be read.", labels=["source"])
        for source, read in {
            "ledger": _ledger,
            "models": _models,
            "monitor": _monitor,
            "nats": _nats,
        }.items():
            try:
                yield from list(read(self.wiring))
                up.add_metric([source], 1)
            except LedgerError as error:
                logger.warning("no %s metrics: %s", source, error)
                up.add_metric([source], 0)
        yield up


def _ledger(wiring: Wiring) -> Iterator[Metric]:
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
    yield Gauge("turnledger_rejects", "Events that were set aside for inspection.", rejects)


def _models(wiring: Wiring) -> Iterator[Metric]:
    calls, cost = spent(wiring.store.database)
    yield CounterMetricFamily("turnledger_model_calls", "Requests to models, failed ones included.", calls)
    yield CounterMetricFamily("turnledger_spend_dollars", "Their cost, where the price is known.", cost)
    with wiring.store.database.read() as connection:
        yield _counted(
            connection, "turnledger_jobs", "Jobs in each state.", {jobs.c.state: get_args(JobState)}
        )


def _nats(wiring: Wiring) -> Iterator[Metric]:
    status = broker_status(wiring)
    if status.state == "down":
        raise Unavailable(status.detail)
    if status.state == "up":
        yield Gauge("turnledger_lag_messages", "NATS messages that wait to be stored.", status.messages)
        yield Gauge("turnledger_lag_bytes", "Their size.", status.bytes)
        yield Gauge("turnledger_lag_seconds", "The age of the oldest of them.", status.oldest_seconds)


def _monitor(wiring: Wiring) -> Iterator[Metric]:
    store, policy = wiring.store, stored_policy(wiring.store)
    yield Gauge("turnledger_policy_rules", "Rules that every session is held to.", len(policy.rules))
    with store.database.read() as connection:
        yield _violations(connection, policy)
        kinds = {alerts.c.kind: get_args(Kind), alerts.c.historic: (False, True)}
        yield _counted(connection, "turnledger_alerts", "Alerts in the ledger.", kinds)
        deliveries = {alerts.c.delivery: get_args(Delivery)}
        yield _counted(connection, "turnledger_webhook_alerts", "Alerts for the webhook.", deliveries)
        states = {followups.c.state: get_args(State)}
        yield _counted(connection, "turnledger_followups", "Probes and replays after compactions.", states)
    lag = Gauge("turnledger_monitor_backlog", "Sessions that wait for the monitor.", labels=["task"])
    lag.add_metric(["checks"], Cursors(store, "checks", every=bool(policy.rules)).count_behind())
    lag.add_metric(["audits"], Cursors(store, "audits").count_behind())
    if any(rule.judge for rule in policy.rules):
        lag.add_metric(["judges"], Cursors(store, "judges", every=True).count_behind())
    yield lag
    calls, cost = spent_today(store)
    yield Gauge("turnledger_monitor_calls_today", "Model calls out of the day's budget.", calls)
    yield Gauge("turnledger_monitor_dollars_today", "Their cost, where the price is known.", cost)


def _violations(connection: Connection, policy: Policy) -> Gauge:
    """Producers choose these names. The first seen keep theirs, so that no series changes its meaning."""
    labels = alerts.c.rule, alerts.c.agent, alerts.c.historic
    query = select(*labels, func.count()).filter_by(kind="violation").group_by(*labels)
    counts = defaultdict[tuple[str, str, bool], int](int)
    rules, agents = {rule.id for rule in policy.rules[:MAX_RULE_LABELS]}, set[str]()
    for rule, agent, historic, count in connection.execute(query.order_by(func.min(alerts.c.id))):
        names = _label(rule or "", rules, MAX_RULE_LABELS), _label(agent or "", agents, MAX_AGENT_LABELS)
        counts[*names, historic] += count
    gauge = Gauge(
        "turnledger_violations", "Violation alerts in the ledger.", labels=["rule", "agent", "historic"]
    )
    for (rule, agent, historic), count in counts.items():
        gauge.add_metric([rule, agent, str(historic).lower()], count)
    return gauge


def _label(name: str, known: set[str], most: int) -> str:
    if len(known) < most:
        known.add(name)
    return name if name in known else "(other)"


def _counted(
    connection: Connection, name: str, about: str, labels: dict[Column[Any], tuple[Any, ...]]
) -> Gauge:
    """Rows by these columns. Each combination is there from the start, so that a first rise can be seen."""
    rows = connection.execute(select(*labels, func.count()).group_by(*labels))
    counts = {tuple(row[:-1]): row[-1] for row in rows}
    gauge = Gauge(name, about, labels=[column.name for column in labels])
    for values in product(*labels.values()):
        gauge.add_metric([str(value).lower() for value in values], counts.get(values, 0))
    return gauge
