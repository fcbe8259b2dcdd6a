"""Store the events of some messages, and keep aside what is not a valid event."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from ledger.codec import dumps, load_batch, load_or_error
from ledger.errors import BadInput, NotFound, Unavailable
from ledger.store import Store
from ledger.store.rejects import Refusal, keep_rejects
from ledger.stream.consumer import Message

logger = logging.getLogger("turnledger")


def store_messages(store: Store, messages: Sequence[Message]) -> None:
    """Once this returns, the messages may be acknowledged. Storing one a second time changes nothing."""
    events: list[Any] = []
    origins: list[tuple[Message, int]] = []
    refusals = []
    for message in messages:
        try:
            batch = load_batch(message.body)
        except BadInput as error:
            refusals.append(Refusal(message.key, message.subject, None, str(error), message.body))
            continue
        for index, event in enumerate(batch):
            if isinstance(event, dict) and event.get("id") is None:
                event["id"] = f"{message.key}-{index}"
            origins.append((message, index))
        events += batch
    kept_whole = set()
    for place, reason in _append(store, events, 0):
        message, index = origins[place]
        if not isinstance(events[place], BadInput):
            body = dumps(events[place])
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


def _append(store: Store, events: list[Any], start: int) -> list[tuple[int, str]]:
    """The place and reason of each refused event."""
    try:
        return [(start + (refused.index or 0), refused.reason) for refused in store.append(events).rejected]
    except (Unavailable, SQLAlchemyError, OSError, MemoryError):
        raise  # Not the events' fault, so they stay in the stream.
    except Exception as error:
        # A defect of ours that one event sets off must not block its shard for ever. Find it by halving.
        if len(events) > 1:
            half = len(events) // 2
            return _append(store, events[:half], start) + _append(store, events[half:], start + half)
        logger.exception("could not store an event")
        return [(start, f"the ledger failed on this event with {type(error).__name__}; see the server's log")]
