"""Store the events of some messages, and keep aside what is not a valid event."""

import gc
import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from ledger.codec import load_batch, load_or_error
from ledger.errors import BadInput, NotFound
from ledger.events import MAX_BATCH_EVENTS
from ledger.store import Store
from ledger.store.append import failure
from ledger.store.rejects import Refusal, keep_rejects, written
from ledger.stream.consumer import Message

_CHECKING = threading.Lock()


def store_messages(store: Store, messages: Sequence[Message]) -> None:
    """Once this returns, the messages may be acknowledged. Storing one a second time changes nothing."""
    with ExitStack() as turn:
        if store.database.file:
            # Two threads that check at once only share the interpreter, while SQLite's one writer idles.
            # So the next batch is checked while this one is inserted.
            turn.enter_context(_CHECKING)
        if gc.isenabled():  # A batch makes several objects for each event, and no cycles.
            gc.disable()
            turn.callback(gc.enable)
        _store(store, messages, turn.close)


def _store(store: Store, messages: Sequence[Message], before_insert: Callable[[], None]) -> None:
    events: list[Any] = []
    starts = []
    refusals = []
    for message in messages:
        starts.append(len(events))
        try:
            batch = load_batch(message.body, MAX_BATCH_EVENTS)
        except Exception as error:
            reason = str(error) if isinstance(error, BadInput) else failure(error)
            refusals.append(Refusal(message.key, message.subject, None, reason, message.body))
            continue
        for index, event in enumerate(batch):
            if isinstance(event, dict) and event.get("id") is None:
                event["id"] = f"{message.key}-{index}"
        events += batch
    kept_whole = set()
    for refused in store.append(events, before_insert=before_insert, keep_failed=False).rejected:
        place, reason = refused.index or 0, refused.reason
        origin = bisect_right(starts, place) - 1
        message, index = messages[origin], place - starts[origin]
        if not isinstance(events[place], BadInput):
            body = written(events[place])
        else:  # What cannot be parsed exists only as a part of its message, which is kept once.
            body = b"" if message.key in kept_whole else message.body
            kept_whole.add(message.key)
        refusals.append(Refusal(f"{message.key}-{index}", message.subject, index, reason, body))
    keep_rejects(store.database, refusals)


def refuse_object(store: Store, message: Message, reason: str) -> None:
    """Keep a message whose object cannot be read, unless the event that its body names is stored.

    A cluster can deliver a message again after its object has been stored and removed.
    """
    match load_or_error(message.body):
        case {"session": str(session), "id": str(id)}:
            with suppress(NotFound), store.log(session) as log:
                if log.by_id([id]):
                    return
    keep_rejects(store.database, [Refusal(message.key, message.subject, None, reason, message.body)])
