"""Bind the stream to one ledger, by a mark in its description. Two that shared it would split its events."""

import asyncio
import logging
from contextlib import suppress

from nats.js.errors import APIError, NotFoundError

from ledger.destination import Destination
from ledger.errors import OtherLedger
from ledger.store import Store
from ledger.store.identity import Identity
from ledger.stream.connection import Connection, run_once
from ledger.stream.names import OWNER_MARK, STREAM, owner_in
from ledger.stream.setup import ensure_stream

RIVAL_SECONDS = 0.2
"""An update is not conditional, so it is read back after this long, in case another ledger made one too."""

logger = logging.getLogger("turnledger")


async def claim(connection: Connection, identity: Identity, *, force: bool = False) -> None:
    """Create the stream, or take one that is nobody's or that of a copy which has stopped. Or else raise."""
    mine, mark = (identity.ledger, identity.copy), f"[turnledger {identity.ledger} copy {identity.copy}]"
    description = (await ensure_stream(connection.jetstream, mark)).config.description or ""
    if (owner := owner_in(description)) == mine:
        return
    if not force:
        await _refuse_another(connection, identity, owner)
    config = (await connection.ask(f"STREAM.INFO.{STREAM}"))["config"]
    config["description"] = f"{OWNER_MARK.sub('', description).strip()} {mark}".strip()
    try:
        await connection.ask(f"STREAM.UPDATE.{STREAM}", config)
    except (APIError, TimeoutError):
        if owner:
            raise
        logger.warning("cannot mark the stream as this ledger's; end its description with %s", mark)
        return
    await asyncio.sleep(RIVAL_SECONDS)
    await claim(connection, identity)


async def _refuse_another(connection: Connection, identity: Identity, owner: tuple[str, str] | None) -> None:
    where = f"the stream at {connection.name}"
    if owner and owner[0] != identity.ledger:
        raise OtherLedger(
            f"{where} belongs to another ledger ({owner[0]}, and this is {identity.ledger}); give each its "
            "own NATS server or account or, if the other is gone for good, run `turnledger adopt`"
        )
    if owner and owner[1] != identity.copy:
        consumers = (await connection.ask(f"CONSUMER.LIST.{STREAM}"))["consumers"] or ()
        if any(consumer["num_waiting"] for consumer in consumers):
            raise OtherLedger(f"another copy of this ledger is reading {where}; stop its `serve` first")


def claim_stream(store: Store, destination: Destination, *, force: bool = False) -> None:
    identity = store.identity
    run_once(destination, lambda connection: claim(connection, identity, force=force))


def check_stream(store: Store, destination: Destination) -> None:
    """Raise `OtherLedger` if `claim` would. It changes nothing."""
    identity = store.identity

    async def check(connection: Connection) -> None:
        with suppress(NotFoundError):
            config = (await connection.jetstream.stream_info(STREAM)).config
            await _refuse_another(connection, identity, owner_in(config.description))

    run_once(destination, check)
