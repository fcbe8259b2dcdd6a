"""What was spent on models, and the jobs that spend it."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from sqlalchemy import func, select

from api.jobs.queue import State
from api.jobs.table import jobs
from ledger.wiring import Wiring
from replayer.samples import spent


def collect(wiring: Wiring) -> Iterator[Metric]:
    calls, cost = spent(wiring.store.database)
    yield CounterMetricFamily("turnledger_model_calls", "Requests to models, failed ones included.", calls)
    yield CounterMetricFamily("turnledger_spend_dollars", "Their cost, where the price is known.", cost)
    with wiring.store.database.read() as connection:
        rows = connection.execute(select(jobs.c.state, func.count().label("jobs")).group_by(jobs.c.state))
        counts = {row.state: row.jobs for row in rows}
    by_state = GaugeMetricFamily("turnledger_jobs", "Jobs in each state.", labels=["state"])
    for state in get_args(State):
        by_state.add_metric([state], counts.get(state, 0))
    yield by_state
