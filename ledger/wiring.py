"""The settings and the store that commands, routes, workers and `Ledger` share."""

from functools import cached_property
from pathlib import Path

from ledger.clock import now
from ledger.settings import Settings, data_folder
from ledger.store import Store


class Wiring:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings.load()
        self.started = now()

    @cached_property
    def store(self) -> Store:
        return Store(self.settings.db)

    def close(self) -> None:
        if store := self.__dict__.pop("store", None):  # It may never have been opened.
            store.close()

    @property
    def folder(self) -> Path:
        """Where this ledger's files go: beside a SQLite database, else the user's data folder."""
        file = self.store.database.file
        return file.parent if file else data_folder()
