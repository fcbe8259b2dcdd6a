"""The state of the fold: which events are in the model's view, and what config and rules hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ledger.codec import Json
from ledger.events import Event, TypedData
from ledger.responses import ResponseKey


class _Item(NamedTuple):
    event: Event
    part: int | None = None
    """The index among the compaction's items, for an inline one."""
    response: ResponseKey | None = None
    edit: Event | None = None
    """The latest edit that replaced or hid its content."""


class Item(_Item, TypedData):
    """One entry of a context: an event, or an inline item of a compaction."""

    __slots__ = ()

    @property
    def ref(self) -> str:
        return self.event.id if self.part is None else f"{self.event.id}#{self.part}"

    @property
    def seq(self) -> int:
        return self.event.seq

    @property
    def hidden(self) -> bool:
        return self.edit is not None and self.edit.as_edit.get("content") is None

    @property
    def type(self) -> str:
        """message, tool_call, tool_result, opaque or erased."""
        if self.part is None:
            return self.event.kind
        return "message" if "role" in self._original else "opaque"

    @property
    def data(self) -> Json:
        """The fields as the model saw them, after any edit."""
        if self.edit is None or self.hidden:
            return self._original
        name = "arguments" if self.event.type == "tool_call" else "content"
        return {**self._original, name: self.edit.as_edit["content"]}

    @property
    def _original(self) -> Json:
        return self.event.data if self.part is None else entry_of(self.event, self.part)


def entries_of(compaction: Event) -> list[Json]:
    """A compaction's ordered list, whichever of the two forms it was sent in."""
    data = compaction.as_compaction
    if compaction.erased:
        return [{"opaque": True}]
    if (listed := data.get("context")) is not None:
        return [_normalised(entry) for entry in listed]
    summary = [] if data.get("summary") is None else [{"role": "user", "content": data["summary"]}]
    return [*summary, *({"ref": ref} for ref in data.get("keep") or ())]


def entry_of(compaction: Event, part: int) -> Json:
    listed = compaction.as_compaction.get("context")
    return _normalised(listed[part]) if listed else entries_of(compaction)[part]


def _normalised(entry: Mapping[str, Any]) -> Json:
    # Unknown fields are allowed, so an entry could otherwise be read in two ways.
    if isinstance(entry.get("ref"), str):
        return {"ref": entry["ref"]}
    if entry.get("opaque") == 1:  # The schema takes 1 for true.
        return {"opaque": True}
    return {"role": entry["role"], "content": entry["content"]}


@dataclass(slots=True)
class View:
    items: dict[str, Item] = field(default_factory=dict)
    """By reference, in the order of the context."""
    config: dict[str, Event] = field(default_factory=dict)
    """For each config field, the event that set it last."""
    rules: dict[str, Event] = field(default_factory=dict)
    """For each rule id, the constraint event in force."""
    compaction: int | None = None
    """The seq of the latest compaction that was applied."""
    missing: list[str] = field(default_factory=list)

    def setting(self, name: str) -> Any:
        event = self.config.get(name)
        return event.data[name] if event else None

    def copy(self) -> "View":
        return replace(
            self,
            items=dict(self.items),
            config=dict(self.config),
            rules=dict(self.rules),
            missing=[*self.missing],
        )
