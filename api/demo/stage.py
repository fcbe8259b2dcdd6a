"""A ledger and a server of the demo's own, which leave the user's ledger and broker alone."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from api.broker import broker_destination
from ledger.errors import Unavailable
from ledger.settings import Settings
from ledger.wiring import Wiring

WAIT_SECONDS = 120


@dataclass
class Stage:
    wiring: Wiring
    url: str
    server: subprocess.Popen[bytes]
    log: Path

    @property
    def inlet(self) -> str:
        """Where an agent publishes: NATS or, without a nats-server, HTTP."""
        nats = broker_destination(self.wiring)
        return nats.name if nats else self.url

    def wait_for(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while not condition():
            if self.server.poll() is not None or time.monotonic() > deadline:
                raise Unavailable(f"the demo's server is not answering:\n{self.log.read_text()[-2000:]}")
            time.sleep(0.05)

    def is_up(self) -> bool:
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False).is_success
        return False


@contextmanager
def staged(port: int, model: str | None, api_base: str | None) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="turnledger-demo-") as folder:
        db, log, port = f"sqlite:///{folder}/ledger.db", Path(folder, "serve.log"), port or _free_port()
        own = {"DB": db, "NATS_PORT": "0", "MODEL": model or "", "API_BASE": api_base or ""}
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("TURNLEDGER_")
        }
        environment |= {f"TURNLEDGER_{name}": value for name, value in own.items()}
        wiring = Wiring(Settings(db=db, nats=None, model=model, api_base=api_base, token=None))
        command = [sys.executable, "-P", "-m", "turnledger", "serve", "--port", str(port)]
        with wiring.store, log.open("wb") as output:
            server = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
            try:
                stage = Stage(wiring, f"http://127.0.0.1:{port}", server, log)
                stage.wait_for(lambda: "listening on" in log.read_text() and stage.is_up())
                yield stage
            finally:
                server.terminate()
                server.wait()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
