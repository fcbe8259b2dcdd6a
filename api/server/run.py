"""The server process: HTTP, the broker and the workers, from start to a clean stop."""

import ctypes
import gc
import logging
import os
import platform
import signal
import socket
import sys
from types import FrameType

import uvicorn
from fastapi import FastAPI

from api.broker import broker
from api.erasure.retention import RetentionSettings
from api.http.access import is_loopback
from api.monitor.policy import PolicyFile
from api.monitor.settings import MonitorSettings
from api.server.app import create_app
from api.server.logs import configure_logs
from api.server.workers import running_workers
from ledger.errors import BadInput, Unavailable
from ledger.wiring import Wiring

DRAIN_SECONDS = 10
M_ARENA_MAX = -8
SWITCH_SECONDS = 0.001
"""How long a thread that returns from the database waits for a busy one. Python's default is 5 ms."""

logger = logging.getLogger("turnledger")


def serve(wiring: Wiring, host: str, port: int) -> None:
    """Run until SIGTERM or SIGINT. Requests finish first, then the workers, then the broker."""
    app = create_app(wiring)
    if not is_loopback(host) and not app.state.callers.needs_token():
        raise BadInput(
            f"without a token the server listens on loopback only, not on {host!r}; "
            "set TURNLEDGER_TOKEN, or run `turnledger tokens create`"
        )
    for settings in (MonitorSettings, RetentionSettings):
        settings.load()  # A bad one stops the start, where a worker could only log it.
    with wiring.store, _listen(host, port) as listener:
        if (monitor := MonitorSettings.load()).monitor:
            PolicyFile(wiring.store, monitor).current()  # Likewise a rules file that has never been good.
        configure_logs()
        _tune_memory()
        sys.setswitchinterval(SWITCH_SECONDS)
        server = _Server(app)
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, server.handle_exit)
        with broker(wiring) as news, running_workers(wiring):
            address = f"[{host}]" if ":" in host else host
            url = f"http://{address}:{listener.getsockname()[1]}"
            logger.info("%s", news)
            logger.info("listening on %s", url, extra={"database": wiring.store.database.name})
            server.run([listener])
    logger.info("stopped")


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        config = uvicorn.Config(
            app,
            http="h11",  # It limits the size of headers.
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        super().__init__(config)
        self._app = app

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own handler raises the signal again, which would end the process before the workers.
        self.force_exit, self.should_exit = self.should_exit, True
        self._app.state.streams.close()


def _tune_memory() -> None:
    gc.freeze()  # What is loaded by now stays, so collections during ingest need not visit it.
    gc.enable()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Or numpy reserves a buffer for each core.
    # glibc reserves a 64 MB heap for each thread: 700 MB of address space, so that under the 1 GB cap of
    # `make bench ONLY=refusals` no large event would fit.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def _listen(host: str, port: int) -> socket.socket:
    """Bound before anything else starts, so that a port in use is one clear error."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise Unavailable(
            f"cannot listen on {host}:{port}: {cause}; choose another --host or --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener
