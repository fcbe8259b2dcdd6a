"""The process that `Saving` starts. It imports a transcript, and prints one line: `saved`, or why not."""

import gc
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from api.hook.saving import SAVED

LINGER_SECONDS = 3.0
PAUSE_SECONDS = 0.1


def main(transcript: Path, linger: bool) -> None:
    try:
        save = _importer(transcript)
        size = transcript.stat().st_size
        save()
    except Exception as error:
        _report(" ".join(str(error).split()))
        return
    _report(SAVED)
    # The last records of a turn are written only when the hook has ended, and there may be no next hook.
    until = time.monotonic() + LINGER_SECONDS
    while linger and time.monotonic() < until:
        time.sleep(PAUSE_SECONDS)
        if size != (size := transcript.stat().st_size):
            save()


def _importer(transcript: Path) -> Callable[[], object]:
    from api.hook.settings import HookSettings
    from api.wiring import Wiring
    from ledger.importers import import_paths
    from ledger.redaction import Redactor

    redact = Redactor().event if HookSettings.load().redact else None
    store, subagents = Wiring().store, transcript.with_suffix("") / "subagents"
    gc.freeze()  # Or each batch of events would make the collector walk every loaded module.

    def save() -> None:
        import_paths(store, [transcript], redact=redact, growing=True)
        import_paths(store, [], found=sorted(subagents.rglob("*.jsonl")), redact=redact, growing=True)

    return save


def _report(line: str) -> None:
    with suppress(OSError):  # The hook has stopped waiting.
        os.write(sys.stdout.fileno(), line.encode(errors="replace") + b"\n")


if __name__ == "__main__":
    # Claude Code ends a late hook with all its descendants, so stop being one.
    if hasattr(os, "fork") and os.fork():
        os._exit(0)
    main(Path(sys.argv[1]), linger="linger" in sys.argv[2:])
