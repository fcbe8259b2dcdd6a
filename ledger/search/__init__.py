"""Full-text search: a scan of the events themselves, which an index lets skip nearly all of them.

The index is built behind ingest and may lag or be deleted: that changes how long a search takes, never what
it finds. It holds no text, and works alike on both stores and in any language.
"""

from ledger.search.find import Hit, search
from ledger.search.index import forget, index_steps

__all__ = ["Hit", "forget", "index_steps", "search"]
