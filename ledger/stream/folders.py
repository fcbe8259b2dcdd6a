"""Which folder holds the messages of a ledger's local nats-server. A file in each says whose it is."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from ledger.files import rewrite
from ledger.settings import data_folder
from ledger.store import Store

OWNER_FILE = "ledger"


def folder_of(store: Store) -> Path:
    """This copy's own; or else that of a copy which has stopped, as after a restore; or else a new one."""
    (ledger, copy, upgraded), database = store.identity, store.database
    owners = {folder: owner_of(folder) for folder in known_folders(store)}
    own = [folder for folder, owner in owners.items() if owner == (ledger, copy)]
    left = [folder for folder, owner in owners.items() if owner and owner[0] == ledger and not in_use(folder)]
    if own:
        return own[0]
    # A database that was copied along with its folder must not take the original's.
    claims = {folder: (holds_messages(folder), folder.parent == home_of(store)) for folder in left}
    if any(map(any, claims.values())):
        return max(left, key=claims.__getitem__)
    name = quote(
        database.file.name if database.file else f"{database.url.host}-{database.url.database}", safe=""
    )
    plain = home_of(store) / f"{name}-nats"  # As version 0.1 named it, which left no mark.
    if owners.get(plain) is None and (database.file or (upgraded and plain in owners)):
        return plain
    return plain.with_name(f"{name}-{ledger[:8]}{copy}-nats")


def mark(folder: Path, store: Store) -> None:
    """Make the folder this copy's, and list it where a copy in another place can find it."""
    with suppress(OSError):
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        rewrite(data_folder() / "brokers" / sha256(bytes(folder)).hexdigest()[:16], bytes(folder))
    folder.mkdir(mode=0o700, exist_ok=True)
    rewrite(folder / OWNER_FILE, f"{store.identity.ledger} {store.identity.copy}".encode())


def home_of(store: Store) -> Path:
    return store.database.file.parent if store.database.file else data_folder()


def known_folders(store: Store) -> list[Path]:
    listed = (Path(os.fsdecode(entry.read_bytes())) for entry in data_folder().glob("brokers/" + "?" * 16))
    return sorted(
        folder for folder in {*listed, *home_of(store).glob("*-nats")} if os.access(folder, os.R_OK)
    )


def owner_of(folder: Path) -> tuple[str, str] | None:
    with suppress(OSError):
        ledger, _, copy = (folder / OWNER_FILE).read_text(errors="replace").partition(" ")
        return ledger, copy
    return None


def in_use(folder: Path) -> bool:
    """Whether a `serve` runs a nats-server on it."""
    try:
        if (lock := folder / "running.lock").exists():
            with FileLock(lock, timeout=0.01, poll_interval=0.002, mode=0o600):  # Another may be asking too.
                pass
    except Timeout:
        return True
    return False


def message_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("jetstream/*/streams/*/msgs/*.blk"))


def holds_messages(folder: Path) -> bool:
    for file in message_files(folder):
        with suppress(OSError):
            if b"turnledger.events." in file.read_bytes():
                return True
    return False
