"""The context on each side of a compaction."""

from dataclasses import dataclass

from api.web.excerpts import Excerpt, excerpt, gist, readable
from ledger.context import Item, Log
from ledger.context.snapshots import thaw

MAX_ROWS = 300
SUMMARY_CHARACTERS = 19_000
ROW_CHARACTERS = 600


@dataclass
class Row:
    seq: int
    speaker: str
    text: Excerpt
    shared: bool
    """Whether the other side holds it too."""


@dataclass
class Side:
    rows: list[Row]
    total: int


def sides(log: Log, seq: int) -> tuple[Side, Side]:
    before, after = (thaw(log.snapshot(seq, side), log).items for side in ("before", "after"))
    return _side(before, after), _side(after, before)


def _side(own: dict[str, Item], other: dict[str, Item]) -> Side:
    items = [item for item in own.values() if not item.hidden and not _is_blank(item)]
    # Where there are too many, tool traffic goes before what was said, and the old before the new.
    chosen = sorted(range(len(items)), key=lambda index: (_matters(items[index]), index))[-MAX_ROWS:]
    return Side([_row(items[index], items[index].ref in other) for index in sorted(chosen)], len(items))


def _is_blank(item: Item) -> bool:
    """Such as a message that holds only reasoning."""
    return item.type == "message" and item.part is None and not readable(item.as_message["content"])


def _matters(item: Item) -> tuple[bool, bool]:
    return item.part is not None or item.event.from_human, item.type == "message"


def _row(item: Item, shared: bool) -> Row:
    data, call = item.as_message, item.as_call
    match item.type:
        case "message" if item.part is not None:
            return Row(item.seq, "Summary", excerpt(readable(data["content"]), SUMMARY_CHARACTERS), shared)
        case "message":
            from_runtime = data["role"] == "user" and not item.event.from_human
            speaker, text = "Runtime" if from_runtime else data["role"].title(), readable(data["content"])
        case "tool_call":
            speaker, text = "Call", f"{call['name']} {gist(call['arguments'])}"
        case "tool_result":
            speaker, text = "Result", readable(data["content"])
        case "opaque":
            speaker, text = "Summary", "Encrypted or erased: its text is not in the ledger."
        case _:
            speaker, text = "Erased", ""
    return Row(item.seq, speaker, excerpt(text, ROW_CHARACTERS * (5 if speaker == "User" else 1)), shared)
