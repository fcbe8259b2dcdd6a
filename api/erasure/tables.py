"""What erasure does about each table. A test fails for a table that is not named here."""

from sqlalchemy import ColumnElement, Connection, Table, delete, or_

from api.monitor.alerts import alerts
from api.monitor.dismissals import dismissals
from api.monitor.findings import audits
from api.monitor.tallies import tallies
from ledger.codec import dumps
from ledger.search import forget
from ledger.store import Database
from ledger.store.rejects import forget_rejects
from probes.jobs import jobs
from probes.reconstruction.stored import probes
from replayer.samples import SEVERAL_SESSIONS, samples

REWRITTEN = ("events", "sessions", "snapshots")
"""By `erase_events`."""
STORED_FIRST = ("waiting_spans",)
"""A session's rows become events before it is erased."""

WITHOUT_TEXT = {
    "alembic_version": "the schema's number",
    "bookmarks": "ids, offsets and digests",
    "cursors": "how far the monitor has read",
    "followups": "the states of the monitor's runs",
    "identity": "the ledger's id",
    "logins": "hashes",
    "producers": "ids and counters",
    "monitor_state": "the operator's rules and limits",
    "span_faults": "counts",
    "spend": "calls and costs",
    "tokens": "hashes and the names of tokens",
}

DERIVED = (
    "search_blocks",
    "samples",
    "probes",
    "jobs",
    "rejects",
    "alerts",
    "tallies",
    "audits",
    "dismissals",
)
"""A session's rows go even when one event is erased: a model may have put that event into its own words."""


def remove_derived(database: Database, connection: Connection, session: str) -> dict[str, int]:
    """Returns how many rows went, for each table that had any."""

    def remove(table: Table, *also: ColumnElement[bool]) -> int:
        return connection.execute(delete(table).where(or_(table.c.session == session, *also))).rowcount

    removed = {
        "search_blocks": forget(connection, session),
        "samples": remove(samples, samples.c.session == SEVERAL_SESSIONS),
        "probes": remove(probes),
        # A job that is filed under another session, or none, may hold this one's text too.
        "jobs": remove(
            jobs,
            database.contains(jobs.c.request, dumps(session)),
            database.contains(jobs.c.request, b'"all":true') & (jobs.c.state != "queued"),
            jobs.c.session.is_(None) & database.contains(jobs.c.result, b'"session":' + dumps(session)),
        ),
        "rejects": forget_rejects(database, connection, session),
        "alerts": remove(alerts),
        "tallies": remove(tallies),
        "audits": remove(audits),
        "dismissals": remove(dismissals),
    }
    return {name: count for name, count in removed.items() if count}
