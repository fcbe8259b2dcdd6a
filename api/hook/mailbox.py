"""Hold a session's notice from the hook that writes it to the next one that can show it."""

import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_state_path

KEEP_SECONDS = 24 * 3600


def leave(session: str, notice: str) -> None:
    """It replaces one that is still waiting, so the person gets only the latest."""
    if not notice:
        return
    file = _file(session)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for other in file.parent.iterdir():  # A session that crashed never takes its own.
        with suppress(FileNotFoundError):
            if other.stat().st_mtime < time.time() - KEEP_SECONDS:
                other.unlink()
    file.touch(mode=0o600)
    file.write_text(notice, encoding="utf-8")


def take(session: str) -> str:
    file = _file(session)
    with suppress(OSError):
        notice = file.read_text(encoding="utf-8")
        file.unlink()
        return notice
    return ""


def _file(session: str) -> Path:
    return user_state_path("turnledger", appauthor=False) / "notices" / sha256(session.encode()).hexdigest()
