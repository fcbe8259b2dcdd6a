"""Boundaries: what a compaction keeps, and which results a microcompaction clears."""

from collections.abc import Collection, Iterator

from ledger.codec import Json
from ledger.importers.claude_code.content import entries_of
from ledger.importers.reader import count, fields, ids_for, present, text
from ledger.importers.source import Record

CLEARED = "[Old tool result content cleared]"


class Boundary:
    def __init__(self, record: Record, offsets: dict[str, int], shown: list[int]) -> None:
        self.record = record
        self.metadata = fields(record.value.get("compactMetadata"))
        listed, segment = (
            fields(self.metadata.get(name)) for name in ("preservedMessages", "preservedSegment")
        )
        self.keeps_prefix = (listed or segment).get("anchorUuid") == record.value["uuid"]
        """Whether the kept records go before the summary."""
        is_listed = isinstance(listed.get("uuids"), list)
        named = listed["uuids"] if is_listed else [segment.get("headUuid"), segment.get("tailUuid")]
        uuids = [uuid for uuid in named if isinstance(uuid, str)]
        found = [offsets.get(uuid) for uuid in uuids]
        self.unknown = [uuid for uuid, offset in zip(uuids, found, strict=True) if offset is None]
        self.kept = [offset for offset in found if offset is not None]
        last = (*uuids[-1:], segment.get("tailUuid"))
        self.tail = [uuid for uuid in last if isinstance(uuid, str) and uuid in offsets]
        """The next record may name one of these as its parent, in place of the summary."""
        if not is_listed and len(self.kept) == 2:
            head, tail = self.kept
            start = (
                shown.index(head)
                if head in shown
                else next((i for i, at in enumerate(shown) if at > head), len(shown))
            )
            self.kept = [offset for offset in shown[start:] if offset <= tail]

    def data(self, context: list[int], inline: Collection[int]) -> Json:
        """The compaction that leaves the records at these offsets. Those in `inline` have no events."""
        items = [item for offset in context for item in _items(self.record.at(offset), offset in inline)]
        about = present(
            trigger=text(self.metadata.get("trigger")),
            tokens_before=count(self.metadata.get("preTokens")),
            tokens_after=count(self.metadata.get("postTokens")),
        )
        first = items[0] if items else {}
        if (
            first.get("role") == "user"
            and isinstance(first["content"], str)
            and all("ref" in item for item in items[1:])
        ):
            return {"summary": first["content"], "keep": [item["ref"] for item in items[1:]], **about}
        return {"context": items, **about}


def clearing(record: Record, results: dict[str, int]) -> Json:
    """The edit that a microcompaction makes. It may name calls that are not in the file."""
    metadata = fields(record.value.get("microcompactMetadata"))
    targets = []
    for call_id in map(str, metadata.get("compactedToolIds") or ()):
        if (offset := results.get(call_id)) is not None:
            value = record.at(offset).value
            found = entries_of(value)
            ids = ids_for(value["uuid"], found)
            targets += [
                id for id, entry in zip(ids, found, strict=True) if entry.as_result.get("call_id") == call_id
            ]
    return {"targets": targets, "content": CLEARED}


def _items(record: Record, inline: bool) -> Iterator[Json]:
    found = entries_of(record.value)
    if inline or "uuid" not in record.value:
        said = (data for kind, data in found if kind == "message")
        yield from ({"role": data["role"], "content": data["content"]} for data in said)
    else:
        yield from ({"ref": id} for id in ids_for(record.value["uuid"], found))
