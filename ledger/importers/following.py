"""Keep importing files as their runtimes write them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ledger.importers.bookmarks import stamp_of

PAUSE_SECONDS = 1.0


def follow(find: Callable[[], Iterable[Path]], pause: float = PAUSE_SECONDS) -> Iterator[list[Path]]:
    """For ever: the files from `find` that are new or have changed, which at first is all of them."""
    stamps: dict[Path, list[int]] = {}
    while True:
        earlier, stamps = stamps, {}
        for file in find():
            with suppress(FileNotFoundError):
                stamps[file] = stamp_of(file)
        if changed := [file for file, stamp in stamps.items() if earlier.get(file) != stamp]:
            yield changed
        time.sleep(pause)
