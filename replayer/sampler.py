"""Get samples: stored ones where they exist, otherwise from the model, concurrently and within a budget."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ledger.progress import Progress, silent
from ledger.store.database import Database
from replayer.budget import Budget
from replayer.model import Model
from replayer.request import ModelError, OutOfBudget, RateLimited, Reply, SealRejected, TooLong, Unusable
from replayer.samples import Draw, Samples, SampleStore, Spent, charge
from replayer.usage import Usage

RATE_LIMIT_WAITS = (1, 2, 4, 8)
MAX_WAIT_SECONDS = 65.0
"""The seconds that one call waits in all. Most limits are by the minute."""
FAILURES_IN_A_ROW = 12

T = TypeVar("T")
R = TypeVar("R")


class Sampler:
    """Calls one model for one run. Safe to share between threads."""

    def __init__(
        self,
        model: Model,
        database: Database,
        budget: Budget | None = None,
        *,
        since: str = "",
        concurrency: int = 4,
        progress: Progress = silent,
        account: str = "commands",
    ) -> None:
        self.model, self.budget = model, budget or Budget()
        self.database = database
        self.samples: SampleStore = Samples(database, model, since)
        self.concurrency, self.progress, self.account = concurrency, progress, account
        self.expected: int | None = None
        """How many samples the run expects, for its progress. Set it where that is known."""
        self.out_of_budget: OutOfBudget | None = None
        self._lock = threading.Lock()
        self._causes = Counter[str]()
        self._done = self._reused = self._failures_in_a_row = 0
        self._unpriced = False
        self._asked: set[str] = set()
        self._answered: set[tuple[str, str, int]] = set()
        self._fatal: BaseException | None = None
        self._ended = threading.Event()

    def sample(self, draw: Draw, usable: Callable[[Reply], object] | None = None) -> Reply:
        """Raises a `ModelError` where there is no reply.

        A stored reply that is not `usable` is drawn again. Otherwise it would fail every later run too.
        """
        self.progress("Sampling", self._done, self.expected)
        stored = self.samples.find(draw)
        if stored and usable and _key(draw) not in self._answered and not usable(stored):
            stored = None
        reply = stored or self._ask(draw)
        with self._lock:
            self._done += 1
            self._reused += stored is not None
        return reply

    def attempt(self, draw: Draw) -> Reply | ModelError:
        """The reply, or why there is none."""
        try:
            return self.sample(draw)
        except ModelError as error:
            return error

    def sample_all(self, draws: Sequence[Draw]) -> list[Reply | ModelError]:
        """`attempt` for each draw, concurrently, in the order given. Equal draws are sent once."""
        keys = [_key(draw) for draw in draws]
        unique = dict(zip(keys, draws, strict=True))
        # A request's first draw is sent first, to fill the prompt cache or to find that it is too long.
        first = {key[1]: key for key in reversed(unique) if key[1] not in self._asked}
        self._asked.update(first)
        leading = [key for key in unique if first.get(key[1]) == key]
        found = dict(zip(leading, self.map(self.attempt, (unique[key] for key in leading)), strict=True))
        too_long = {key[1]: outcome for key, outcome in found.items() if isinstance(outcome, TooLong)}
        rest = [key for key in unique if key not in found and key[1] not in too_long]
        found.update(zip(rest, self.map(self.attempt, (unique[key] for key in rest)), strict=True))
        return [found[key] if key in found else too_long[key[1]] for key in keys]

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Run work that samples, such as a whole trial, on several items at once.

        Ctrl-C, or any error but a `ModelError`, ends the run: it waits only for the calls in flight.
        """
        pool = ThreadPoolExecutor(self.concurrency)
        try:
            return list(pool.map(work, items))
        except BaseException as error:
            if not isinstance(error, ModelError):
                self._end(error)
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def usage(self) -> Usage:
        priced = not self._unpriced and (not self.budget.calls or self.model.priced)
        return Usage(
            model=self.model.name,
            calls=self.budget.calls,
            errors=self._causes.total(),
            error_causes=[cause for cause, _ in self._causes.most_common(5)],
            reused=self._reused,
            cost=round(self.budget.cost, 6) if priced else None,
            out_of_budget=str(self.out_of_budget) if self.out_of_budget else None,
        )

    def _ask(self, draw: Draw) -> Reply:
        try:
            reply = self._send_with_retries(draw)
        except Unusable as error:
            self._end(error)
            raise
        except (TooLong, OutOfBudget):
            raise
        except ModelError as error:
            with self._lock:
                self._failures_in_a_row += 1
            if self._failures_in_a_row >= FAILURES_IN_A_ROW:
                self._end(Unusable(f"{FAILURES_IN_A_ROW} calls in a row failed. The last: {error}"))
            elif isinstance(error, RateLimited) and not self._answered:
                self._end(Unusable(str(error)))
            raise self._fatal or error from None
        self._failures_in_a_row = 0
        self._answered.add(_key(draw))
        self.samples.keep(draw, reply)
        return reply

    def _send_with_retries(self, draw: Draw) -> Reply:
        left = MAX_WAIT_SECONDS
        for least in RATE_LIMIT_WAITS:
            try:
                return self._send(draw)
            except RateLimited as error:
                if (wait := max(least, error.retry_after)) > left:
                    raise
                self.progress("Waiting, as the provider asks", self._done, self.expected)
                self._ended.wait(wait)
                left -= wait
            except SealRejected:
                if not any("reasoning" in message for message in draw.request.messages):
                    raise
                break  # The next call goes without it.
        return self._send(draw)

    def _send(self, draw: Draw) -> Reply:
        if self._fatal:
            raise self._fatal
        request, model = draw.request, draw.request.model or self.model
        if why := model.refusal(request):
            raise Unusable(why)
        expected = model.price(request.tokens, model.expected_output(request)) or 0.0
        try:
            self.budget.reserve(model, expected)
        except OutOfBudget as error:
            self.out_of_budget = error
            raise
        self._unpriced |= not model.priced
        # Charged before it is sent, so that a call still counts when the process dies during it.
        charge(self.database, self.account, model.name, Spent(1, expected))
        cost = 0.0
        try:
            reply = model.complete(request)
            cost = reply.cost or 0.0
            return reply
        except ModelError as error:
            cost = expected if error.billed else 0.0
            with self._lock:
                self._causes[str(error)] += 1
            raise
        finally:
            self.budget.settle(expected, cost)
            if cost != expected:
                charge(self.database, self.account, model.name, Spent(0, cost - expected))

    def _end(self, error: BaseException) -> None:
        """From now on every thread gets this error in place of a call."""
        self._fatal = self._fatal or error
        self._ended.set()


def _key(draw: Draw) -> tuple[str, str, int]:
    request = draw.request
    return draw.session, request.digest + (request.model.name if request.model else ""), draw.number
