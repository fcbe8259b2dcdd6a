"""What `/metrics` reads from the ledger when it is scraped.

Each module here has `collect(wiring: Wiring) -> Iterable[Metric]`, which yields prometheus_client's metric
families. To count something that happens in this process, define a `Counter` where it happens instead.
"""
