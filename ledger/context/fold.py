"""The effect of each event type on the view."""

from collections.abc import Collection, Iterable

from ledger.context.log import Log, rewind_target
from ledger.context.view import Item, View, entries_of
from ledger.events import Event
from ledger.responses import NO_EFFECT, Grouper, ResponseKey
from ledger.schema import ConfigData

ITEM_TYPES = ("message", "tool_call", "tool_result")


def fold(view: View, events: Iterable[Event], log: Log, leave_out: Collection[int] = ()) -> View:
    """Apply a stretch of a path to `view`, in place. `log` only resolves references."""
    grouper = Grouper()
    for event in events:
        response = grouper.key(event)  # An event that is left out still separates two responses.
        if event.seq in leave_out:
            continue
        match event.type:
            case "message" | "tool_call" | "tool_result":
                view.items[event.id] = Item(event, None, response)
            case "compaction":
                _compact(view, event, log)
            case "config" | "edit" | "rewind" if event.erased:
                view.missing.append(f"the {event.type} at event {event.seq}, which was erased")
            case "config":
                view.config.update((name, event) for name in ConfigData.__annotations__ if name in event.data)
                if (first := event.as_config.get("context_from")) is not None:
                    _begin_at(view, first, event, log)
            case "constraint" if not event.erased:
                view.rules[str(event.as_constraint["id"])] = event
            case "edit":
                _edit(view, event, log)
            case "rewind" if rewind_target(log, event) is None:
                view.missing.append(_unresolved(str(event.refers_to), event))
    return view


def _begin_at(view: View, ref: str, config: Event, log: Log) -> None:
    first = log.by_id([ref]).get(ref)
    if first is None or first.seq > config.seq:
        view.missing.append(_unresolved(ref, config))
        return
    view.items = {name: item for name, item in view.items.items() if item.seq >= first.seq}
    if (view.compaction or 0) < first.seq:
        view.compaction = None


def _compact(view: View, compaction: Event, log: Log) -> None:
    entries = entries_of(compaction)
    dropped_earlier = [entry["ref"] for entry in entries if "ref" in entry and entry["ref"] not in view.items]
    known = view.items | _look_up(dropped_earlier, compaction, log)
    view.items, view.missing, view.compaction = {}, [], compaction.seq
    for part, entry in enumerate(entries):
        item = known.get(entry["ref"]) if "ref" in entry else Item(compaction, part)
        if item is None:
            view.missing.append(_unresolved(entry["ref"], compaction))
        elif item.part is not None or item.event.type in ITEM_TYPES:
            view.items[item.ref] = item


def _edit(view: View, edit: Event, log: Log) -> None:
    out_of_view = []
    for ref in edit.as_edit["targets"]:
        if ref in view.items:
            view.items[ref] = view.items[ref]._replace(edit=edit)
        else:
            out_of_view.append(ref)
    known = _look_up(out_of_view, edit, log)
    view.missing += [_unresolved(ref, edit) for ref in out_of_view if ref not in known]


def _look_up(refs: list[str], referrer: Event, log: Log) -> dict[str, Item]:
    """Resolve references to what came before `referrer` and is no longer in view."""
    if not refs:
        return {}
    holders = {ref.rpartition("#")[0] for ref in refs if "#" in ref}
    earlier = {id: event for id, event in log.by_id({*refs, *holders}).items() if event.seq < referrer.seq}
    inline = (
        Item(holder, part)
        for id, holder in earlier.items()
        if id in holders and holder.type == "compaction"
        for part, entry in enumerate(entries_of(holder))
        if "ref" not in entry
    )
    whole = (Item(event, None, _response_of(event, log)) for event in map(earlier.get, refs) if event)
    return {item.ref: item for item in (*inline, *whole)}


def _response_of(event: Event, log: Log) -> ResponseKey | None:
    key = Grouper().key(event)
    if not isinstance(key, int):
        return key
    for seq in range(event.seq - 1, 0, -1):
        earlier = log.by_seq([seq])[seq]
        if earlier.type in NO_EFFECT:
            continue
        if Grouper().key(earlier) != seq:
            break
        key = seq
    return key


def _unresolved(ref: str, referrer: Event) -> str:
    return f"{ref[:200]!r}, which the {referrer.type} at event {referrer.seq} refers to"
