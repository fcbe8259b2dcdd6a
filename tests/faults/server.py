"""A real `turnledger serve`, forked with its modules loaded, since loading them is most of a restart."""

import multiprocessing
import os
import sys

from tests.support.server import Server
from tests.support.services import eventually

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.faults.preload"])


class ForkedServer(Server):
    def start(self):
        arguments = self.command[self.command.index("serve") :]
        self.process = _Process(_FORKS.Process(target=_serve, args=(arguments, self.env, self._log)))
        self._log.touch()
        eventually(self._answers, seconds=120)
        return self


class _Process:
    """As much of `Popen` as `Server` uses."""

    def __init__(self, process):
        process.start()
        self._process, self.pid = process, process.pid
        self.kill, self.terminate = process.kill, process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.poll()


def _serve(arguments, environment, log):
    from api.main import main

    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    sys.argv = ["turnledger", *arguments]
    main()
