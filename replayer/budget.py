"""The caps of one run."""

import threading
from dataclasses import dataclass, field

from ledger.errors import BadInput
from replayer.model import Model
from replayer.request import OutOfBudget

DEFAULT_MAX_COST = 5.0
DEFAULT_UNPRICED_CALLS = 10_000


@dataclass
class Budget:
    max_calls: int | None = None
    max_cost: float | None = None
    """In US dollars."""
    calls: int = 0
    """Requests sent, failed ones included."""
    cost: float = 0.0
    """Spent so far, with the expected cost of the requests in flight."""
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    @property
    def cost_cap(self) -> float:
        return DEFAULT_MAX_COST if self.max_cost is None else self.max_cost

    def check(self, model: Model) -> None:
        if not model.priced and self.max_cost is not None and self.max_calls is None:
            raise BadInput(
                f"the price of {model.name} is unknown, so --max-cost cannot cap it; give --max-calls"
            )

    def reserve(self, model: Model, expected: float) -> None:
        """Count a request that is about to be sent, or refuse it."""
        self.check(model)
        max_calls = DEFAULT_UNPRICED_CALLS if self.max_calls is None and not model.priced else self.max_calls
        with self._lock:
            if max_calls is not None and self.calls >= max_calls:
                raise OutOfBudget(f"the budget of {max_calls:,} calls is used up; raise --max-calls to go on")
            if self.cost + expected > self.cost_cap:
                raise OutOfBudget(
                    f"the next call would pass the cap of ${self.cost_cap:g}; raise --max-cost to go on"
                )
            self.calls += 1
            self.cost += expected

    def settle(self, expected: float, actual: float) -> None:
        with self._lock:
            self.cost += actual - expected
