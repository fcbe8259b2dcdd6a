"""How large the context was along a session, from a bounded number of its events."""

import random
from bisect import bisect_right
from collections.abc import Sequence

from ledger.events import Event
from ledger.formats.usage import prompt_tokens
from ledger.store import SessionInfo, Store
from ledger.store.browse import skim
from ledger.store.snapshots import Snapshot
from ledger.tokens import MESSAGE_TOKENS, estimate_tokens

MAX_EVENTS = 1000
MAX_PARSED_BYTES = 512 * 1024


def context_sizes(store: Store, info: SessionInfo, snapshots: Sequence[Snapshot]) -> list[tuple[int, int]]:
    """Pairs of a seq and the tokens there. A compaction has two: before and after.

    Reported usage and snapshots set the size, and estimates fill in between them. In a long session
    one event, picked at random, stands for each stretch.
    """
    stride = -(-info.events // MAX_EVENTS) or 1
    pick = random.Random(0).randrange
    seqs = [start + pick(stride) for start in range(1, info.events + 1, stride)]
    sampled = skim(store.database, info.id, seqs, MAX_PARSED_BYTES)
    steps: list[tuple[Event | Snapshot, int]] = [*sampled, *((snapshot, 0) for snapshot in snapshots)]
    sizes, seq_of = [(0, 0)], dict[str, int]()
    for step, stored in sorted(steps, key=lambda step: step[0].seq):
        previous, size = sizes[-1]
        if isinstance(step, Snapshot):
            sizes += [(step.seq, step.tokens_before), (step.seq, step.tokens_after)]
            continue
        seq_of[step.id] = step.seq
        if step.type == "rewind" and "to" in step.data:
            target = 0 if step.as_rewind["to"] is None else seq_of.get(step.as_rewind["to"], previous)
            size = sizes[bisect_right(sizes, target, key=lambda pair: pair[0]) - 1][1]
        elif step.type == "config":
            size = max(size, sum(estimate_tokens(step.as_config.get(name)) for name in ("system", "tools")))
        elif step.type in ("message", "tool_call", "tool_result"):
            size = (prompt_tokens(step.as_message.get("usage")) or size) + _tokens(step, stored) * stride
        sizes.append((step.seq, size))
    return [*sizes, (info.events, sizes[-1][1])]


def _tokens(event: Event, stored: int) -> int:
    if stored > MAX_PARSED_BYTES:
        return stored // 4
    return MESSAGE_TOKENS + estimate_tokens(event.body)
