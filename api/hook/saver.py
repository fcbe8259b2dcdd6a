"""The process that `Saving` starts. It imports a transcript, and prints one line: `saved`, or why not."""

import gc
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

# Claude Code ends a late hook with all its descendants, so stop being one before the slow imports.
if __name__ == "__main__" and hasattr(os, "fork") and os.fork():
    os._exit(0)

from api.hook.saving import SAVED
from api.hook.settings import HookSettings
from ledger.importers import import_paths
from ledger.redaction import Redactor
from ledger.store import Store
from ledger.wiring import Wiring

LINGER_SECONDS = 3.0
PAUSE_SECONDS = 0.1


def save(store: Store, transcript: Path) -> None:
    """Store what is new in a transcript, and in those of its subagents."""
    redact = Redactor().event if HookSettings.load().redact else None
    subagents = sorted((transcript.with_suffix("") / "subagents").rglob("*.jsonl"))
    import_paths(store, [transcript], redact=redact, growing=True)
    import_paths(store, [], found=subagents, redact=redact, growing=True)


def main(transcript: Path, linger: bool) -> None:
    try:
        store, size = Wiring().store, transcript.stat().st_size
        save(store, transcript)
    except Exception as error:
        _report(" ".join(str(error).split()))
        return
    with store:
        _report(SAVED)
        # A turn's last records are written only when the hook has ended, and there may be no next hook.
        for _ in range(round(LINGER_SECONDS / PAUSE_SECONDS) if linger else 0):
            time.sleep(PAUSE_SECONDS)
            if size != (size := transcript.stat().st_size):
                save(store, transcript)


def _report(line: str) -> None:
    with suppress(OSError):  # The hook has stopped waiting.
        os.write(sys.stdout.fileno(), line.encode(errors="replace") + b"\n")


if __name__ == "__main__":
    gc.freeze()  # Or each batch of events would make the collector walk every loaded module.
    main(Path(sys.argv[1]), linger="linger" in sys.argv[2:])
