"""Gather the metrics of this process and of the ledger."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import REGISTRY, Counter, Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from api import metrics
from api.discovery import modules_in
from ledger.errors import LedgerError
from ledger.store import Receipt
from ledger.wiring import Wiring

logger = logging.getLogger("turnledger")

RECEIVED = Counter("turnledger_received_events", "Events that this replica handled.", ["outcome"])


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
        up = GaugeMetricFamily(
            "turnledger_source_up", "Whether its metrics could be read.", labels=["source"]
        )
        for module in modules_in(metrics):
            source = module.__name__.rpartition(".")[2]
            try:
                yield from list(module.collect(self.wiring))
                up.add_metric([source], 1)
            except LedgerError as error:
                logger.warning("no %s metrics: %s", source, error)
                up.add_metric([source], 0)
        yield up
