"""Stored events as JSON, with their data passed through as the stored bytes."""

from typing import Any, NamedTuple

import orjson

from ledger.codec import Json


class StoredRow(NamedTuple):
    session: str
    seq: int
    id: str
    type: str
    time: str | None
    producer: str | None
    n: int | None
    received: str
    hash: bytes
    digest: bytes
    salt: bytes | None
    data: bytes | None

    @property
    def envelope(self) -> tuple[Any, ...]:
        return self[:8]

    def document(self) -> Json:
        """The event as readers get it. Write it with orjson."""
        session, seq, id, type, time, producer, n, received, hash, _, _, data = self
        document = {
            "session": session,
            "seq": seq,
            "id": id,
            "type": type,
            "time": time,
            "producer": producer,
            "n": n,
            "received": received,
            "hash": hash.hex(),
            "data": orjson.Fragment(b"{}" if data is None else data),
        }
        return document if data is not None else document | {"erased": True}

    def exported(self) -> bytes:
        """A line of an export: the document, and what another ledger needs to reach the same hash."""
        seal = {"digest": self.digest.hex()} if self.salt is None else {"salt": self.salt.hex()}
        return orjson.dumps(self.document() | seal, option=orjson.OPT_APPEND_NEWLINE)
