"""Moments as text that sorts in time order, which is how the database keeps them."""

from datetime import UTC, datetime, timedelta


def now(offset: float = 0) -> str:
    """The present, or `offset` seconds from it."""
    return (datetime.now(UTC) + timedelta(seconds=offset)).isoformat(timespec="microseconds")[:-6] + "Z"
