"""What the monitor found, and how far behind it is."""

from collections.abc import Iterator
from itertools import product
from typing import Any, get_args

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily as Gauge
from sqlalchemy import Column, Connection, func, select

from api.monitor.alerts import Delivery, Kind, alerts
from api.monitor.cursors import Reader, behind
from api.monitor.followups import State, followups
from api.monitor.runs import spent_today
from ledger.wiring import Wiring


def collect(wiring: Wiring) -> Iterator[Metric]:
    store = wiring.store
    with store.database.read() as connection:
        kinds = {alerts.c.kind: get_args(Kind), alerts.c.historic: (False, True)}
        yield _counted(connection, "turnledger_alerts", "Alerts in the ledger.", kinds)
        deliveries = {alerts.c.delivery: get_args(Delivery)}
        yield _counted(connection, "turnledger_webhook_alerts", "Alerts for the webhook.", deliveries)
        states = {followups.c.state: get_args(State)}
        yield _counted(connection, "turnledger_followups", "Probes and replays after compactions.", states)
        lag = Gauge("turnledger_monitor_backlog", "Sessions that wait for the monitor.", labels=["task"])
        for task in get_args(Reader):
            waiting = behind(store, task).with_only_columns(func.count())
            lag.add_metric([task], connection.execute(waiting).scalar_one())
        yield lag
    calls, cost = spent_today(store)
    yield Gauge("turnledger_monitor_calls_today", "Model calls out of the day's budget.", calls)
    yield Gauge("turnledger_monitor_dollars_today", "Their cost, where the price is known.", cost)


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
