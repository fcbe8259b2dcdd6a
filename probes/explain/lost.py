"""What the baseline holds and the compacted context does not, and that context with some of it put back."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ledger.context import Item, View
from ledger.context.render import pair
from ledger.events import text_of

_ROLES = {"user": "The user", "assistant": "The assistant"}


@dataclass(frozen=True)
class Words:
    """What one event says, and who said it."""

    seq: int
    speaker: str
    text: str


@dataclass(frozen=True, eq=False)
class Loss:
    """What is restored as one: a message, or a call with its result."""

    items: tuple[Item, ...]
    words: tuple[Words, ...]
    """Of the items that were lost. A call stays when only its result is cleared."""

    @property
    def seqs(self) -> list[int]:
        return [each.seq for each in self.words]


def losses(baseline: View, compacted: View) -> list[Loss]:
    """In the baseline's order. An event whose content an edit replaced is lost too."""
    items = [item for item in baseline.items.values() if not item.hidden]
    answers = pair(items)
    found = []
    for item in items:
        if item.type == "message" and item.as_message["content"]:
            together: tuple[Item, ...] = (item,)
        elif item.type == "tool_call":
            together = (item, answers[item.seq]) if item.seq in answers else (item,)
        else:
            continue
        if lost := [each for each in together if not _holds(compacted, each)]:
            found.append(Loss(together, tuple(_words(each, item) for each in lost)))
    return found


def restored(compacted: View, chosen: Iterable[Loss]) -> View:
    """As if the compaction had kept these too: after its summary, in order among the events that it kept."""
    items = {item.ref: item for loss in chosen for item in loss.items}
    waiting = sorted(
        (item for item in items.values() if item.ref not in compacted.items),
        key=lambda item: (item.seq, item.part or 0),
        reverse=True,
    )
    merged = []
    for item in compacted.items.values():
        while waiting and item.part is None and waiting[-1].seq < item.seq:
            merged.append(waiting.pop())
        merged.append(items.get(item.ref, item))
    return replace(compacted, items={item.ref: item for item in [*merged, *reversed(waiting)]})


def _holds(view: View, item: Item) -> bool:
    return item.ref in view.items and view.items[item.ref].edit == item.edit


def _words(item: Item, first: Item) -> Words:
    data = item.data
    if item.type == "tool_call":
        return Words(item.seq, f"A call to {data['name']}", text_of(data["arguments"]))
    if item.type == "tool_result":
        speaker = f"The output of {first.as_call['name']}"
    elif item.part is not None:
        speaker = "A summary"
    else:
        speaker = "The runtime" if data.get("origin") == "runtime" else _ROLES.get(data["role"], "The system")
    return Words(item.seq, speaker, text_of(data["content"]))
