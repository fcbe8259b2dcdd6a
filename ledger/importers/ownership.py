"""Keep a conversation out of a session that holds another one, since the two could never be separated."""

from collections import defaultdict
from collections.abc import Iterable

from ledger.codec import Json, canonical, dumps, loads
from ledger.errors import BadInput
from ledger.events import Event, is_parts
from ledger.formats.sealed import is_sealed
from ledger.importers.chat_log import ChatLog
from ledger.importers.native import Native
from ledger.importers.otlp import Otlp
from ledger.importers.reader import Lines, Reader, Redact
from ledger.store import SessionInfo, Store
from ledger.store.browse import lengths
from ledger.store.store import is_text

SPOKEN = ("message", "tool_call", "tool_result")


def without_intruders(
    store: Store, reader: Reader | None, batch: Lines, imported: Iterable[str], redact: Redact | None
) -> Lines:
    """The batch, with an error in place of each event that would join another conversation.

    `imported` are the sessions that the file has added to already. A file that is one conversation raises.
    """
    if reader is None or isinstance(reader, Native | Otlp):  # Their events may join any session.
        return batch
    by_line = isinstance(reader, ChatLog) and reader.loose is None
    conversations = defaultdict[tuple[str, int], dict[int, Json]](dict)
    for place, (line, event) in enumerate(batch):
        if isinstance(event, dict) and is_text(event["session"]):
            conversations[event["session"], line if by_line else 0][place] = event
    checked, imported = list(batch), set(imported)
    existing = lengths(store.database, {session for session, _ in conversations})
    accepted = set(imported)
    for (session, _), own in conversations.items():
        if not existing.get(session) or (session in imported and not by_line):
            continue
        if any(event["type"] == "model_call" for event in own.values()):
            # A request after a compaction goes with the lines before it.
            is_another = session not in accepted
        else:
            is_another = _is_another(
                store, reader, store.session(session), [*own.values()], session in imported, redact
            )
        if not is_another:
            accepted.add(session)
        else:
            error = BadInput(
                f"session {session!r} holds another conversation, so nothing of this one was stored; "
                "import the file with --as and a new id"
            )
            if not by_line:
                raise error
            for place in own:
                checked[place] = batch[place][0], error
    return checked


def _is_another(
    store: Store, reader: Reader, info: SessionInfo, events: list[Json], imported: bool, redact: Redact | None
) -> bool:
    with store.log(info.id) as log:
        stored = log.by_id([event["id"] for event in events])
    spoken = sum(info.counts.get(type, 0) for type in SPOKEN)
    shared = sum(event.type in SPOKEN for event in stored.values())
    if not isinstance(reader, ChatLog):  # A runtime may continue a session in another file.
        return spoken > 0 and not stored and (info.importer or "").partition("/")[0] != reader.format
    # A log of requests may change its tools from one line to the next.
    compared = (event for event in events if not (imported and event["type"] == "config"))
    if any(_differs(event, stored[event["id"]], redact) for event in compared if event["id"] in stored):
        return True
    return shared < spoken and len(stored) < len(events)  # Each has what the other lacks.


def _differs(event: Json, stored: Event, redact: Redact | None) -> bool:
    if event["type"] != stored.type:
        return True
    if stored.erased or event.get("erased"):
        return False
    given = canonical(_unsealed(loads(dumps(event["data"]))))
    if given == canonical(_unsealed(stored.data)):
        return False
    # An earlier import may have known fewer kinds of secret.
    return not redact or given != canonical(_unsealed(redact(event | {"data": stored.data})["data"]))


def _unsealed(data: Json) -> Json:
    """Without the signatures of its reasoning, which 0.1.0 did not store."""
    if not is_parts(data.get("content")):
        return data
    parts = data["content"]
    return data | {"content": [{"text": part.get("text")} if is_sealed(part) else part for part in parts]}
