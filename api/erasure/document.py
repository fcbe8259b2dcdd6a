"""What an erasure did, and what it left."""

from pydantic import BaseModel

from ledger.search.quotes import Quote
from ledger.store.erase import Range


class Erasure(BaseModel):
    session: str
    erased: int
    """How many events. Those that were erased before do not count."""
    seqs: list[Range]
    removed: dict[str, int]
    """For each table, the rows that went with the events."""
    quoted_by: list[Quote] = []
    """Events that repeat some of the erased text, and were left as they are."""
    remains: list[str] = []
    """Where else the text may still be, in words."""
