"""The NATS that this ledger uses: the one in TURNLEDGER_NATS, a local one that `serve` runs, or none."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import Field

from ledger.destination import NATS_SCHEMES, Destination
from ledger.errors import BadInput, OtherLedger, Unavailable
from ledger.files import rewrite
from ledger.settings import EnvSettings
from ledger.stream.folders import folder_of, in_use, mark
from ledger.stream.local import LocalServer, find_program, is_taken
from ledger.stream.status import StreamStatus
from ledger.wiring import Wiring

WATCH_SECONDS = 0.5
HANDOVER_SECONDS = 3
RETRY_SECONDS = 0.25
QUIET_SECONDS = 30
NOT_INSTALLED = (
    "nats-server is not installed, so events come by HTTP only; install it, or set TURNLEDGER_NATS"
)

logger = logging.getLogger("turnledger")


class BrokerSettings(EnvSettings):
    nats_port: int = Field(4222, ge=0, le=65535)
    """The port of the local nats-server; 0 for any free one."""


class BrokerStatus(StreamStatus):
    state: Literal["up", "down", "off"]
    """`off`: this ledger uses no NATS, or no `serve` runs its local one."""
    detail: str
    url: str | None = None


@contextmanager
def broker(wiring: Wiring) -> Iterator[str]:
    """Run the local nats-server, if that is the one to use, and create the stream. Yields a line to log."""
    with ExitStack() as stack:
        if _is_off(wiring):
            news = "NATS is off, so events come by HTTP only"
        elif destination := _configured(wiring):
            news = f"taking events from NATS at {destination.name}"
        elif program := find_program():
            mark(folder := folder_of(wiring.store), wiring.store)
            news = stack.enter_context(_LocalBroker(program, folder).running())
        else:
            news = NOT_INSTALLED
        if destination := broker_destination(wiring):
            from ledger.stream.owner import claim_stream

            with suppress(Unavailable):  # The writer reports it, and creates the stream once it can.
                # Now, so that a publisher finds it as soon as HTTP answers. A local one is its folder's.
                claim_stream(wiring.store, destination, force=wiring.settings.nats is None)
        yield news


def broker_destination(wiring: Wiring) -> Destination | None:
    """Where NATS is now. For the local one this is None until some `serve` of this ledger has started it."""
    if wiring.settings.nats is not None:
        return _configured(wiring)
    # A `serve` that was killed leaves its URL behind, whose port may be another ledger's by now.
    folder = folder_of(wiring.store)
    with suppress(FileNotFoundError):
        return local_destination((folder / "url").read_text()) if in_use(folder) else None
    return None


def broker_status(wiring: Wiring) -> BrokerStatus:
    """Ask NATS, within a few seconds. It blocks, so do not call it from a coroutine."""
    destination = broker_destination(wiring)
    if destination is None:
        local = "`turnledger serve` starts a local nats-server" if find_program() else NOT_INSTALLED
        return BrokerStatus(state="off", detail="TURNLEDGER_NATS is off" if _is_off(wiring) else local)
    from ledger.stream.setup import stream_status

    try:
        status = stream_status(destination)
    except Unavailable as error:
        return BrokerStatus(state="down", detail=str(error), url=destination.name)
    detail = f"nats-server {status.version} at {destination.name}, {status.messages:,} messages waiting"
    return BrokerStatus(state="up", detail=detail, url=destination.name, **status.model_dump())


def uses_broker(wiring: Wiring) -> bool:
    return not _is_off(wiring) and (wiring.settings.nats is not None or find_program() is not None)


def _is_off(wiring: Wiring) -> bool:
    return (wiring.settings.nats or "").strip().lower() == "off"


def _configured(wiring: Wiring) -> Destination | None:
    if wiring.settings.nats is None or _is_off(wiring):
        return None
    if wiring.settings.nats.strip().lower().partition("://")[0] not in NATS_SCHEMES:
        raise BadInput("TURNLEDGER_NATS: write it like nats://127.0.0.1:4222, or off")
    return Destination.of(wiring.settings.nats)


def local_destination(url: str) -> Destination:
    """The local server asks for no login, whatever the environment holds for others."""
    return replace(Destination.of(url), credentials=None, tls_ca=None, tls_cert=None)


class _LocalBroker:
    """Of the `serve` processes that share a ledger, one runs its nats-server, and another takes over."""

    def __init__(self, program: str, folder: Path) -> None:
        self._port = BrokerSettings.load().nats_port
        self._server = LocalServer(program, folder, self._port)
        self._url_file = folder / "url"
        self._owner = FileLock(folder / "owner.lock", mode=0o600, thread_local=False)
        self._running = FileLock(folder / "running.lock", mode=0o600, thread_local=False)

    @contextmanager
    def running(self) -> Iterator[str]:
        stop = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(stop,), name="nats-server", daemon=True)
        try:
            news = self._start() or "another `serve` of this ledger runs the local nats-server"
            watcher.start()
            yield news
        finally:
            stop.set()
            if watcher.is_alive():
                watcher.join()
            self._running.release(force=True)
            self._server.stop()
            if self._owner.is_locked:
                self._url_file.unlink(missing_ok=True)
            self._owner.release(force=True)

    def _watch(self, stop: threading.Event) -> None:
        while not stop.wait(WATCH_SECONDS):
            try:
                if not self._server.is_running and (news := self._start()):
                    logger.warning("nats-server had stopped; %s", news)
            except (Unavailable, OSError) as error:
                logger.error("%s", error)
                stop.wait(HANDOVER_SECONDS)

    def _start(self) -> str | None:
        try:
            self._owner.acquire(blocking=False)
        except Timeout:
            return None
        self._wait_for_predecessor()
        if is_taken(self._server.port):
            self._server.port = 0  # Whatever listens there may belong to another ledger.
        self._server.start()
        rewrite(self._url_file, self._server.url.encode())
        self._running.acquire()
        moved = self._port not in (0, self._server.port)
        return f"running NATS at {self._server.url}" + (f", as port {self._port} is taken" if moved else "")

    def _wait_for_predecessor(self) -> None:
        """The nats-server of a `serve` that was killed takes a moment to let go of its port and files."""
        with suppress(FileNotFoundError):
            port = int(self._url_file.read_text().rpartition(":")[2])
            deadline = time.monotonic() + HANDOVER_SECONDS
            while is_taken(port) and time.monotonic() < deadline:
                time.sleep(0.02)
            self._server.port = self._server.port or port


def keep_writing(wiring: Wiring, stop: threading.Event) -> None:
    """Store what arrives through NATS, until `stop` is set."""
    if not uses_broker(wiring):
        return
    from ledger.stream.writer import write

    quiet_until = 0.0
    while not stop.is_set():
        try:
            if destination := broker_destination(wiring):
                write(wiring.store, destination, stop)
        except OtherLedger as error:
            logger.error("events come by HTTP only: %s", error)
            return  # For good, or it would take the stream when the other is restarted.
        except Unavailable as error:
            if time.monotonic() >= quiet_until:
                logger.warning("the writer keeps trying: %s", error)
                quiet_until = time.monotonic() + QUIET_SECONDS
        stop.wait(RETRY_SECONDS)
