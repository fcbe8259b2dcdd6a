"""A view as references only, so that a snapshot never holds a copy of the text."""

from ledger.codec import Json
from ledger.context.log import Log
from ledger.context.view import Item, View


def freeze(view: View) -> Json:
    return {
        "items": [
            [item.seq, item.part, item.response, item.edit.seq if item.edit else None]
            for item in view.items.values()
        ],
        "config": {name: event.seq for name, event in view.config.items()},
        "rules": [event.seq for event in view.rules.values()],
        "compaction": view.compaction,
        "missing": view.missing,
    }


def thaw(frozen: Json, log: Log) -> View:
    seqs = {seq for entry in frozen["items"] for seq in (entry[0], entry[3]) if seq}
    events = log.by_seq({*seqs, *frozen["config"].values(), *frozen["rules"]})
    items = (
        Item(events[seq], part, response, events.get(edit)) for seq, part, response, edit in frozen["items"]
    )
    return View(
        items={item.ref: item for item in items},
        config={name: events[seq] for name, seq in frozen["config"].items()},
        rules={str(events[seq].as_constraint["id"]): events[seq] for seq in frozen["rules"]},
        compaction=frozen["compaction"],
        missing=frozen["missing"],
    )
