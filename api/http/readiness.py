"""Whether the database takes writes, answered in time even while it hangs."""

import asyncio
import threading
import time
from concurrent.futures import Future

from ledger.errors import Unavailable
from ledger.store import Database
from ledger.store.health import try_writing

ANSWER_SECONDS = 4.5
PAUSE_SECONDS = 0.1


class Readiness:
    """Anyone may ask, so callers share one attempt. It has its own thread, since the pool may be stuck."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._attempt: Future[None] | None = None
        self._next = 0.0

    async def check(self) -> None:
        await asyncio.sleep(self._next - time.monotonic())  # This bounds the rate of writes.
        if self._attempt is None or self._attempt.done():
            self._attempt, self._next = Future(), time.monotonic() + PAUSE_SECONDS
            self._attempt.set_running_or_notify_cancel()
            threading.Thread(target=self._try, args=[self._attempt], daemon=True).start()
        try:
            await asyncio.wait_for(asyncio.wrap_future(self._attempt), ANSWER_SECONDS)
        except TimeoutError:
            raise Unavailable(f"the database {self._database.name} does not answer") from None

    def _try(self, attempt: Future[None]) -> None:
        try:
            try_writing(self._database)
            attempt.set_result(None)
        except Exception as error:
            attempt.set_exception(error)
