"""Put back what only one provider can read, and a context leaves out: reasoning and encrypted summaries."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from ledger.codec import Json
from ledger.context import Context, Item, View
from ledger.events import is_parts, text_of
from ledger.formats.sealed import SEALS
from ledger.redaction import MARK


def with_summaries(view: View) -> View:
    """A view in which each encrypted summary that was recorded is a message with a `compaction` part."""
    view = view.copy()
    for ref, item in list(view.items.items()):
        if item.part is not None and item.type == "opaque" and not item.event.erased:
            entry = item.event.data["context"][item.part]
            if _is_intact(entry) and "encrypted_content" in entry:
                part = {"type": "compaction", "encrypted_content": entry["encrypted_content"]}
                data = {"role": "user", "content": [part]}
                view.items[ref] = Item(item.event._replace(id=ref, type="message", data=data))
    return view


def with_reasoning(messages: list[Json], context: Context, view: View) -> list[Json]:
    """Gives each assistant message that is also in `context` its recorded `reasoning` and `phase`."""
    said = {item.seq: item.data for item in view.items.values() if item.response is not None}
    recorded: dict[Hashable, list[Json]] = defaultdict(list)
    for message, seqs in zip(context.messages, context.sources, strict=True):
        if message["role"] == "assistant":
            recorded[_identity(message)].append(dict(_fields([said[seq] for seq in seqs if seq in said])))
    found = []
    for message in reversed(messages):  # From the end, since a compactor keeps the latest of equal messages.
        same = recorded.get(_identity(message)) if message["role"] == "assistant" else None
        found.append(message | same.pop() if same else message)
    return found[::-1]


def without_reasoning(message: Json) -> Json:
    return {name: value for name, value in message.items() if name not in ("reasoning", "phase")}


def _identity(message: Json) -> Hashable:
    return text_of(message.get("content")), *(call["id"] for call in message.get("tool_calls") or ())


def _fields(response: list[Json]) -> Iterator[tuple[str, object]]:
    parts = (part for data in response if is_parts(data.get("content")) for part in data["content"])
    # Reasoning without an intact seal goes as a bare mark, so that the request can say that it lacks it.
    reasoning: list[Json] = [
        part if _is_intact(part) else {} for part in parts if part["type"] == "reasoning"
    ]
    if reasoning:
        yield "reasoning", reasoning
    yield from (("phase", data["phase"]) for data in response if isinstance(data.get("phase"), str))


def _is_intact(part: Json) -> bool:
    """Whether it has a seal, which redaction has not broken."""
    seals = [part[name] for name in SEALS & part.keys()]
    is_text = bool(seals) and all(seal and isinstance(seal, str) for seal in seals)
    return is_text and MARK.strip("[]") not in "".join(seals) and MARK not in str(part.get("text"))
