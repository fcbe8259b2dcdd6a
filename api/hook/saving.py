"""Save a transcript in a process of its own, so that the agent need not wait for a slow or locked ledger."""

import os
import subprocess
import sys
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

WAIT_SECONDS = 15.0
SAVED = "saved"


class Saving:
    def __init__(self, transcript: Path, *, linger: bool = False) -> None:
        self._outcome = SimpleQueue[str]()
        if not os.path.isfile(transcript):  # noqa: PTH113 (`is_file` raises where a folder is closed)
            self._outcome.put(SAVED)  # There is none before the first prompt.
            return
        # -P, or a project with a `ledger` folder of its own would have that imported instead.
        command = [sys.executable, "-P", "-m", "turnledger", "--save-transcript", str(transcript)]
        command += ["linger"] * linger
        reading, writing = os.pipe()
        try:
            nowhere = subprocess.DEVNULL
            saver = subprocess.Popen(
                command, stdin=nowhere, stdout=writing, stderr=nowhere, start_new_session=True
            )
            Thread(target=saver.wait, daemon=True).start()
        except OSError as error:
            os.write(writing, str(error).encode(errors="replace"))
        finally:
            os.close(writing)
        Thread(target=self._listen, args=[reading], daemon=True).start()

    def wait(self) -> bool:
        """Whether the ledger has the transcript by now. If not, the saver goes on alone."""
        try:
            outcome = self._outcome.get(timeout=WAIT_SECONDS)
        except Empty:
            return False
        if outcome != SAVED:
            raise RuntimeError(outcome or "the import stopped; `turnledger import --discover` tries again")
        return True

    def _listen(self, reading: int) -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as pipe:
            self._outcome.put(pipe.readline().strip())
