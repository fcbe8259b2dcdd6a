"""Add to a stored session although its file now tells the earlier part differently.

That happens after an importer's upgrade, and with a runtime that rewrites its sessions. The stored part
stands: reading it differently is no conflict, and an event only now found in it would land out of place.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from ledger.codec import Json
from ledger.errors import NotFound
from ledger.importers.reader import Lines, Reader
from ledger.store import Receipt, Store

LOOK_BACK = 100


@dataclass
class Continuation:
    store: Store
    reader: Reader
    _matched: dict[str, str] = field(default_factory=dict)
    """For each session, the file's latest stored event, until a new one follows it."""

    def unstored(self, batch: Lines) -> tuple[Lines, Receipt]:
        """The batch from the last stored event of each session on, and a receipt for the part before it."""
        own: dict[str, dict[int, Json]] = defaultdict(dict)
        for index, (_, event) in enumerate(batch):
            if isinstance(event, dict):
                own[event["session"]][index] = event
        known, rewinds, receipt = set[int](), dict[int, Json](), Receipt()
        for session, events in own.items():
            stored = self._stored(session, [event["id"] for event in events.values()])
            said = {index: event for index, event in events.items() if event["type"] != "session"}
            last = max((index for index, event in said.items() if event["id"] in stored), default=-1)
            old = [index for index, event in events.items() if index <= last or event["id"] in stored]
            known.update(old)
            receipt.add(Receipt(duplicates=len(old), sessions=[session] if old else []))
            if last >= 0:
                self._matched[session] = said[last]["id"]
            first_new = next((index for index in said if index > last), None)
            if first_new is not None and (rewind := self._rewind(said[first_new])):
                rewinds[first_new] = rewind
        return [
            (line, each)
            for index, (line, event) in enumerate(batch)
            if index not in known
            for each in ([rewinds[index], event] if index in rewinds else [event])
        ], receipt

    def _stored(self, session: str, ids: list[str]) -> set[str]:
        try:
            importer = self.store.session(session).importer
        except NotFound:
            return set()
        if not self.reader.rewrites and importer in (self.reader.importer(), None):
            return set()
        with self.store.log(session) as log:
            return set(log.by_id(ids))

    def _rewind(self, new: Json) -> Json | None:
        """Undo the stored events that the runtime has since deleted."""
        if not (matched := self._matched.pop(new["session"], None)) or not self.reader.rewrites:
            return None
        with self.store.log(new["session"]) as log:
            latest = [
                event.id for event in log.between(log.last - LOOK_BACK, log.last) if event.type != "session"
            ]
        rewind = new | {"id": f"{new['id']}:rewind", "type": "rewind", "data": {"to": matched}}
        return None if latest[-1:] == [matched] else rewind
