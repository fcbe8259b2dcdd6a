"""The probes in the ledger, with their reviews."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, select
from sqlmodel import Field

from ledger.errors import BadInput, NotFound
from ledger.store import Store
from ledger.store.erase import erased_since
from ledger.store.tables import Base
from probes.reconstruction.probe import Edit, Probe, Review


class ProbeRow(Base, table=True):
    __tablename__ = "probes"

    id: str = Field(primary_key=True)
    session: str = Field(index=True)
    review: str
    probe: bytes


probes = ProbeRow.__table__


def list_probes(
    store: Store,
    sessions: Collection[str] = (),
    review: Review | None = None,
    after: str = "",
    limit: int | None = None,
) -> list[Probe]:
    """In the order of their ids. Without `sessions`, those of every session."""
    query = select(probes.c.probe).where(probes.c.id > after.replace("\0", "")).order_by(probes.c.id)
    if sessions:
        query = query.where(probes.c.session.in_([store.session(session).id for session in sessions]))
    if review:
        query = query.where(probes.c.review == review)
    with store.database.read() as connection:
        return [Probe.model_validate_json(raw) for raw in connection.scalars(query.limit(limit))]


def find_probe(store: Store, probe_id: str) -> Probe:
    with store.database.read() as connection:
        return _existing(connection, probe_id)


def stored_ids(store: Store, ids: Collection[str]) -> set[str]:
    with store.database.read() as connection:
        return set(connection.scalars(select(probes.c.id).where(probes.c.id.in_(ids))))


def add_probes(store: Store, generated: Sequence[Probe], read_at: str | None = None) -> list[Probe]:
    """Store new probes. One that is already there keeps its review and its wording.

    `read_at` is when their sessions were read: a probe may quote what has been erased since.
    """
    with store.database.write() as connection:
        for session in sorted({probe.session for probe in generated}):
            if read_at and erased_since(connection, session, read_at):
                raise BadInput(f"session {session!r} had an erasure meanwhile; generate its probes again")
        merged = [
            known.model_copy(update={"until": probe.until or known.until})
            if (known := _find(connection, probe.id))
            else probe
            for probe in generated
        ]
        return [_write(store, connection, probe) for probe in merged]


def put_probes(store: Store, reviewed: Sequence[Probe]) -> list[Probe]:
    """Store probes as they are, in place of those with their ids: all of them, or none."""
    check_sources(store, reviewed)
    with store.database.write() as connection:
        for probe in reviewed:
            if (known := _find(connection, probe.id)) and known.session != probe.session:
                raise BadInput(f"the id {probe.id!r} belongs to a probe of session {known.session!r}")
        return [_write(store, connection, probe) for probe in reviewed]


def edit_probes(store: Store, ids: Sequence[str], edit: Edit, seen: str | None = None) -> list[Probe]:
    """With `seen`, the `wording` that the reviewer had before them: another's rewording is not overruled."""
    with store.database.write() as connection:
        found = [_existing(connection, id) for id in ids]
        if seen and any(probe.wording != seen for probe in found):
            raise BadInput("this probe was reworded after the page was opened; reload to see it")
        return [_write(store, connection, edit.apply(probe)) for probe in found]


def check_sources(store: Store, given: Sequence[Probe]) -> None:
    lengths = {session: store.session(session).events for session in {probe.session for probe in given}}
    for probe in given:
        if max(probe.sources) > lengths[probe.session]:
            raise BadInput(
                f"probe {probe.id} cites event {max(probe.sources)}, "
                f"but session {probe.session!r} has {lengths[probe.session]}"
            )


def _find(connection: Connection, probe_id: str) -> Probe | None:
    raw = (
        connection.scalar(select(probes.c.probe).where(probes.c.id == probe_id))
        if probe_id.isprintable()
        else None
    )
    return None if raw is None else Probe.model_validate_json(raw)


def _existing(connection: Connection, probe_id: str) -> Probe:
    if (probe := _find(connection, probe_id)) is None:
        raise NotFound(f"there is no probe {probe_id[:80]!r}; `turnledger probes list` lists them")
    return probe


def _write(store: Store, connection: Connection, probe: Probe) -> Probe:
    row = {"session": probe.session, "review": probe.review, "probe": probe.model_dump_json().encode()}
    insert = store.database.insert(probes).values(id=probe.id, **row)
    connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=row))
    return probe
