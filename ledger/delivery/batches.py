"""Pack events into JSON arrays of a bounded size."""

from collections.abc import Iterable, Iterator, Sequence


def batches(events: Iterable[bytes], limit: int) -> Iterator[list[bytes]]:
    """Runs of events whose array is at most `limit` bytes. An event that is larger comes alone."""
    batch: list[bytes] = []
    size = 1
    for event in events:
        if batch and size + len(event) + 1 > limit:
            yield batch
            batch, size = [], 1
        batch.append(event)
        size += len(event) + 1
    if batch:
        yield batch


def as_array(batch: Sequence[bytes]) -> bytes:
    return b"[%b]" % b",".join(batch)
