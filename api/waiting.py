"""Events that wait on this machine, in spools and in the folders of local brokers, and whose they are."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from api.broker import NOT_INSTALLED, broker_destination, local_destination, uses_broker
from ledger.delivery.leftovers import deliver_leftovers, measure
from ledger.delivery.spool import Spool, ledger_of
from ledger.destination import NATS_SCHEMES, Destination, spool_folder
from ledger.errors import BadInput, Unavailable
from ledger.progress import Progress
from ledger.store.locks import Locks
from ledger.stream import folders
from ledger.stream.local import LocalServer, find_program
from ledger.wiring import Wiring

PASS_SECONDS = 2
STALL_SECONDS = 30

logger = logging.getLogger("turnledger")


class Spools:
    """This user's spools. A file is the ledger's if it bears its id or, bearing none, waits for its login."""

    def __init__(self, wiring: Wiring) -> None:
        self._ledger = wiring.store.identity.ledger
        self._database, self._broker = Destination.of(wiring.settings.db), broker_destination(wiring)
        self._awaits_broker = self._broker is None and uses_broker(wiring)
        ways = [self._database, *([self._broker] if self._broker else [])]
        self._own = {spool.folder: way for way in ways for spool in Spool.of(way)}
        place = {folder: number for number, folder in enumerate(self._own)}
        self.all = sorted(Spool.all_in(spool_folder()), key=lambda spool: place.get(spool.folder, -1))

    def is_ours(self, file: Path) -> bool:
        return owner == self._ledger if (owner := ledger_of(file)) else file.parent in self._own

    def deliver(self) -> None:
        for spool in self.all:
            # What was meant for NATS goes through it, or it would overtake what waits there.
            for_nats = spool.name.partition(":")[0] in NATS_SCHEMES
            if (for_nats and self._awaits_broker) or not any(map(self.is_ours, spool.files())):
                continue
            way = self._own.get(spool.folder) or (for_nats and self._broker) or self._database
            with suppress(Unavailable):  # The writer reports outages, and the events stay where they are.
                sent, refused = deliver_leftovers(
                    way, spool, self._ledger, bound_only=spool.folder not in self._own
                )
                if sent:
                    logger.info("emptied the spool for %s (events: %d)", spool.name, sent)
                for reason in refused:
                    logger.warning("refused an event from the spool: %r", reason)


def keep_emptying_spools(wiring: Wiring, stop: threading.Event) -> None:
    """Deliver what this user's agents left for this ledger when they ended."""
    for remark in _stranded_messages(wiring):
        logger.warning("%s", remark)
    while not stop.wait(PASS_SECONDS):
        Spools(wiring).deliver()


def stranded(wiring: Wiring) -> Iterator[str]:
    """In words, what waits here and will not reach this ledger by itself."""
    yield from _stranded_messages(wiring)
    spools = Spools(wiring)
    for spool in spools.all:
        theirs = [file for file in spool.files() if not spools.is_ours(file)]
        if count := measure(spool, theirs, spool.folder).events:
            yield (
                f"{spool.folder} holds {count:,} event(s) for {spool.name}, under a login or ledger "
                "not known to be this one: see `turnledger spool`"
            )
        if count := measure(spool, spool.refused(), spool.folder).events:
            yield f"{spool.name} refused {count:,} event(s): see `turnledger spool`"


def _stranded_messages(wiring: Wiring) -> Iterator[str]:
    store = wiring.store
    own = folders.folder_of(store) if wiring.settings.nats is None and uses_broker(wiring) else None
    for folder in folders.known_folders(store):
        owner = folders.owner_of(folder)
        is_near = folder.parent == folders.home_of(store) or (owner and owner[0] == store.identity.ledger)
        if is_near and not folders.in_use(folder) and folders.holds_messages(folder):
            cure = (
                "`turnledger serve`"
                if folder == own
                else f"if they are this ledger's, `turnledger adopt {folder}`"
            )
            yield f"{folder} holds messages that no server is storing; {cure} stores them"


@contextmanager
def storing(wiring: Wiring, folder: Path) -> Iterator[Destination]:
    """Run a nats-server on a folder that no `serve` uses, and store its messages meanwhile."""
    from ledger.stream.owner import claim_stream
    from ledger.stream.writer import write

    if (program := find_program()) is None:
        raise Unavailable(NOT_INSTALLED)
    server, stop = LocalServer(program, folder, 0), threading.Event()

    def keep_writing() -> None:
        while not stop.wait(0.05):
            with suppress(Unavailable):  # The caller sees that the messages stay.
                write(wiring.store, local_destination(server.url), stop)

    try:
        lock = FileLock(folder / "owner.lock", mode=0o600).acquire(blocking=False)
    except Timeout:
        raise Unavailable(f"a `turnledger serve` is using {folder}; stop it first") from None
    writer = threading.Thread(target=keep_writing, daemon=True)
    with lock:
        try:
            server.start()
            claim_stream(wiring.store, local_destination(server.url), force=True)
            writer.start()
            yield local_destination(server.url)
        finally:
            stop.set()
            if writer.is_alive():
                writer.join()
            server.stop()


def adopt_folder(wiring: Wiring, folder: Path, progress: Progress) -> int:
    """Store the messages in a local broker's folder, and return how many events were new."""
    from ledger.stream.setup import stream_status

    if not (folder / "jetstream").is_dir():
        raise BadInput(f"{folder} is not the folder of a local nats-server; `turnledger doctor` names those")
    with Locks(wiring.store.database) as locks:
        if not locks.acquire("shard-0"):
            raise Unavailable("a `turnledger serve` is storing this ledger's own stream; stop it first")
    stored: list[int] = []
    wiring.store.on_append.append(lambda receipt: stored.append(receipt.stored))
    with storing(wiring, folder) as nats:
        least, deadline = math.inf, 0.0
        while left := stream_status(nats).messages:
            if left < least:
                least, deadline = left, time.monotonic() + STALL_SECONDS
            elif time.monotonic() > deadline:
                raise Unavailable(f"{left:,} message(s) could not be stored; run `turnledger doctor`")
            progress("Events stored", sum(stored), None)
            time.sleep(0.1)
    return sum(stored)
