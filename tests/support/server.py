"""A real `turnledger serve` process."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.services import ROOT, eventually, free_port


class Server:
    """Use it in a `with`. It gets the test's environment, and `settings` as TURNLEDGER_* variables.

    `prefix` is a command to run it under, such as `prlimit`. After `kill` or `stop`, `start` brings it
    back on the same port.
    """

    def __init__(self, *arguments, prefix=(), **settings):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        serve = [sys.executable, "-m", "turnledger", "serve", "--port", str(self.port)]
        self.command = [*prefix, *serve, *arguments]
        self.env = os.environ | {f"TURNLEDGER_{name.upper()}": str(value) for name, value in settings.items()}
        token = self.env.get("TURNLEDGER_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        self._folder = tempfile.TemporaryDirectory(prefix="turnledger-serve-")
        self._log = Path(self._folder.name, "log")
        self.process = None

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(self.command, cwd=ROOT, env=self.env, stdout=log, stderr=log)
        eventually(self._answers, seconds=120)
        return self

    def stop(self):
        """Ask it to stop, and return its exit code."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.http.close()
        self.stop()
        print(self.log[-20_000:], file=sys.stderr)  # pytest shows it when the test fails.
        self._folder.cleanup()

    def _answers(self):
        assert self.process.poll() is None, f"the server ended:\n{self.log}"
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success
