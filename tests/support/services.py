"""Finding and starting the real programs that tests run against."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"

_port_offsets = count(os.getpid() * 761)  # Runs that start together begin far apart.


def need(name, *folders):
    """The path of a program. Without it the test is skipped, except in CI, where it fails."""
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, folders)]))
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def need_shared(relative):
    """A path among the public test files, which live beside the checkout."""
    if not (SHARED / relative).exists():
        pytest.skip(f"the public test files ({relative}) are not beside the checkout")
    return SHARED / relative


def free_port():
    """One that stays free until its server starts, and while that is restarted.

    The system gives ports above 32767 to any connection, so each test worker has a range below that.
    """
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    while True:
        port = 10_000 + worker % 10 * 2000 + next(_port_offsets) % 2000
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port


def eventually(condition, seconds=60):
    """Wait until `condition()` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    """A private PostgreSQL cluster on a free port. Each option is a setting, as `name=value`."""

    def __init__(self, *options):
        self.options = ("listen_addresses=127.0.0.1", *options)
        self.bin = Path(
            need("pg_ctl", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
        ).parent
        self.user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        self.folder = Path(tempfile.mkdtemp(prefix="turnledger-pg-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self.databases = 0
        self._run("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c {' -c '.join(self.options)}"
        self._run("pg_ctl", "-D", "data", "-o", options, "-l", "log", "-w", "start")

    @property
    def pid(self):
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

    def stop(self):
        try:
            self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")
        except subprocess.CalledProcessError:
            if listening(self.port):  # Otherwise it had ended by itself.
                raise

    def new_database(self):
        import psycopg

        self.databases += 1
        server = f"postgresql://test@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE ledger{self.databases}")
        return f"{server}/ledger{self.databases}"

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [self.bin / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, capture_output=True)
