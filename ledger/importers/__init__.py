"""Read the files that agents leave behind as events."""

from ledger.importers.discovery import discover, files_in, follow
from ledger.importers.importing import ImportReceipt, import_paths
from ledger.importers.reading import read_sessions

__all__ = ["ImportReceipt", "discover", "files_in", "follow", "import_paths", "read_sessions"]
