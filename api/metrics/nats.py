"""How far the ledger is behind NATS."""

from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily as Gauge

from api.broker import broker_status
from ledger.errors import Unavailable
from ledger.wiring import Wiring


def collect(wiring: Wiring) -> Iterator[Metric]:
    status = broker_status(wiring)
    if status.state == "down":
        raise Unavailable(status.detail)
    if status.state == "up":
        yield Gauge("turnledger_lag_messages", "NATS messages that wait to be stored.", status.messages)
        yield Gauge("turnledger_lag_bytes", "Their size.", status.bytes)
        yield Gauge("turnledger_lag_seconds", "The age of the oldest of them.", status.oldest_seconds)
