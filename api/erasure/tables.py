"""What erasure does about each table. A test fails for a table that is not named here."""

import json

from sqlalchemy import ColumnElement, Connection, LargeBinary, Table, delete, func, literal, or_

from api.jobs.table import jobs
from api.monitor.alerts import alerts
from ledger.codec import dumps
from ledger.search.index import blocks
from ledger.store.rejects import rejects
from probes.reconstruction.stored import probes
from replayer.samples import samples

Condition = ColumnElement[bool]

REWRITTEN = ("events", "sessions", "snapshots")
"""By `erase_events`."""

WITHOUT_TEXT = {
    "alembic_version": "the schema's number",
    "bookmarks": "ids, offsets and digests",
    "cursors": "how far the monitor has read",
    "followups": "the states of the monitor's runs",
    "logins": "hashes",
    "spend": "calls and costs",
    "tokens": "hashes and the names of tokens",
}

DERIVED: tuple[Table, ...] = (blocks, samples, probes, jobs, rejects, alerts)
"""A session's rows go even when one event is erased: a model may have put that event into its own words."""


def remove_derived(connection: Connection, session: str) -> dict[str, int]:
    """Returns how many rows went, for each table that had any."""
    shared = _shared_rows(connection, session)
    removed = {
        table.name: connection.execute(
            delete(table).where(or_(table.c.session == session, *shared.get(table, ())))
        ).rowcount
        for table in DERIVED
    }
    return {name: count for name, count in removed.items() if count}


def spellings(session: str) -> set[bytes]:
    """The id as a JSON string, as we write it and as other publishers do."""
    return {dumps(session), json.dumps(session).encode()}


def _shared_rows(connection: Connection, session: str) -> dict[Table, list[Condition]]:
    """The rows that are filed under another session, or none, and may hold this one's text."""
    position = func.instr if connection.dialect.name == "sqlite" else func.pg_catalog.position

    def holds(column: ColumnElement[bytes], part: bytes) -> Condition:
        return position(column, literal(part, LargeBinary)) > 0

    return {
        jobs: [
            holds(jobs.c.request, dumps(session)),
            holds(jobs.c.request, b'"all":true') & (jobs.c.state != "queued"),
            jobs.c.session.is_(None) & holds(jobs.c.result, b'"session":' + dumps(session)),
        ],
        rejects: [holds(rejects.c.body, spelling) for spelling in spellings(session)],
    }
