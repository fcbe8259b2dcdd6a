"""Say what the monitor could not do, so that its silence can be trusted."""

import logging

from api.monitor.alerts import Draft, Finding
from ledger.errors import LedgerError, Unavailable

logger = logging.getLogger("turnledger")


def unchecked(
    session: str,
    seq: int,
    what: str,
    why: Exception | str,
    key: tuple[str | int, ...],
    job: str | None = None,
) -> Draft:
    if not isinstance(why, LedgerError | str):
        logger.error("the monitor failed on session %r", session, exc_info=why)
        why = "an internal error; the server's log has it"
    message = f"{what}: {str(why).rstrip('.')}."
    return Draft(
        Finding(kind="unchecked", session=session, seq=seq, message=message, job=job), (session, *key)
    )


def is_outage(error: Exception) -> bool:
    """Whether the database failed, so that trying again can help. A session with events removed cannot."""
    return isinstance(error, Unavailable) and error.__cause__ is not None
