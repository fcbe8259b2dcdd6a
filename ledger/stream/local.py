"""Run a nats-server on loopback, for a ledger on one machine."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from ledger.errors import Unavailable

HOST = "127.0.0.1"
START_SECONDS = 60
STOP_SECONDS = 10
# The server must not outlive us, even after SIGKILL. Our death closes its standard input, which `read` sees.
_TIED = 'exec 3<&0; (read -r _ <&3; kill $$) 2>/dev/null & exec "$@"'


def find_program() -> str | None:
    """Debian installs it in /usr/sbin, which is not on a user's PATH."""
    return shutil.which("nats-server", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))


class LocalServer:
    """Keeps its configuration, log and messages in `folder`. Port 0 asks for any free port."""

    def __init__(self, program: str, folder: Path, port: int) -> None:
        self._program, self._folder = program, folder
        self.port = port
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"nats://{HOST}:{self.port}"

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        self.stop()
        # Without it, JetStream syncs every two minutes. Version 2.9 refuses to start with it.
        sync = ", sync_interval: always" if self._version() >= (2, 10) else ""
        config = f'listen: "{HOST}:{self.port or -1}"\njetstream {{ store_dir: "."{sync} }}\n'
        (self._folder / "server.conf").touch(mode=0o600)
        (self._folder / "server.conf").write_text(config)
        log = self._folder / "server.log"
        log.touch(mode=0o600)
        command = [self._program, "--config", "server.conf"]
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TIED, "sh", *command] if os.name == "posix" else command,
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                umask=0o077 if os.name == "posix" else -1,
                start_new_session=True,  # Ctrl-C must reach the writer first.
            )
        self.port = self._wait_until_ready(log)

    def stop(self) -> None:
        if (process := self._process) is None:
            return
        self._process = None
        if process.stdin:
            process.stdin.close()
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)
        process.kill()
        process.wait()

    def _version(self) -> tuple[int, ...]:
        printed = subprocess.run([self._program, "--version"], capture_output=True, text=True).stdout
        return tuple(map(int, re.findall(r"\d+", printed)[:2]))

    def _wait_until_ready(self, log: Path) -> int:
        deadline = time.monotonic() + START_SECONDS
        while self.is_running and time.monotonic() < deadline:
            if found := re.search(
                rb"client connections on \S+:(\d+)\s.*Server is ready", log.read_bytes(), re.S
            ):
                return int(found[1])
            time.sleep(0.01)
        self.stop()
        last = log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise Unavailable(f"nats-server did not start: {last} (see {log}, or set TURNLEDGER_NATS=off)")


def is_taken(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return True
    return False
