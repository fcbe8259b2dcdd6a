"""Hold a session's notice from the hook that writes it to the next one that can show it."""

import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_state_path

KEEP_SECONDS = 24 * 3600


def leave(session: str, notice: str, quoted: str | None = None) -> None:
    """It replaces one that is still waiting, so the person gets only the latest.

    `quoted` is the ledger's id for the session, which differs where a conversation goes on under a new one.
    """
    if not notice:
        return
    take(session)
    folder = _folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for other in folder.iterdir():  # A session that crashed never takes its own.
        with suppress(FileNotFoundError):
            if other.stat().st_mtime < time.time() - KEEP_SECONDS:
                other.unlink()
    file = folder / f"{_name(session)}.{_name(quoted or session)}"
    file.touch(mode=0o600)
    file.write_text(notice, encoding="utf-8")


def take(session: str) -> str:
    with suppress(OSError):
        for file in _folder().glob(f"{_name(session)}.*"):
            notice = file.read_text(encoding="utf-8")
            file.unlink()
            return notice
    return ""


def forget(quoted: str) -> None:
    """Remove the notices that quote a session of the ledger."""
    with suppress(PermissionError):  # A server may run with a home that it cannot read, and has no notices.
        for file in _folder().glob(f"*.{_name(quoted)}"):
            file.unlink(missing_ok=True)


def _folder() -> Path:
    return user_state_path("turnledger", appauthor=False) / "notices"


def _name(session: str) -> str:
    return sha256(session.encode()).hexdigest()
